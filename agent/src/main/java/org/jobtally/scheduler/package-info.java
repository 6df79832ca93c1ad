/**
 * Turns the cgroups that discovery finds, and the calls of Slurm's hooks, into tracked jobs. Everything runs on the
 * kernel loop unless it says otherwise.
 */
@NullMarked
package org.jobtally.scheduler;

import org.jspecify.annotations.NullMarked;
