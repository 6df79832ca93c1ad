/**
 * Runs one command as a job. {@link org.jobtally.cli.run.JobRun} shows the whole sequence: the command is started stopped,
 * handed to an {@link org.jobtally.cli.run.Observer}, released and awaited.
 */
@NullMarked
package org.jobtally.cli.run;

import org.jspecify.annotations.NullMarked;
