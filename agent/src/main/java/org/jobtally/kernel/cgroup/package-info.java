/** Readers of cgroups of either version: their mounts, files and events. */
@NullMarked
package org.jobtally.kernel.cgroup;

import org.jspecify.annotations.NullMarked;
