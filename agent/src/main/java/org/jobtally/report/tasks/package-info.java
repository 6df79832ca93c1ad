/** The live memory of a job's tasks, and its formats. */
@NullMarked
package org.jobtally.report.tasks;

import org.jspecify.annotations.NullMarked;
