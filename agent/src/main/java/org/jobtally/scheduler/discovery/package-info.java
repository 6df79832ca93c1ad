/** Finds the cgroups of a scheduler's jobs, steps and tasks by inotify events. Everything runs on the kernel loop. */
@NullMarked
package org.jobtally.scheduler.discovery;

import org.jspecify.annotations.NullMarked;
