/** Runs a site's own executables when a job starts and ends. */
@NullMarked
package org.jobtally.scheduler.hooks;

import org.jspecify.annotations.NullMarked;
