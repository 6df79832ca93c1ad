/**
 * Which job and which process an exit record belongs to. Everything here runs on the kernel loop, and in the steady
 * state a fork and its exit allocate nothing.
 */
@NullMarked
package org.jobtally.collect.placement;

import org.jspecify.annotations.NullMarked;
