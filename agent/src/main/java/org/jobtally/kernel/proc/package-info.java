/** Readers of {@code /proc}. A process that has gone is no fault: it reads as null or empty. */
@NullMarked
package org.jobtally.kernel.proc;

import org.jspecify.annotations.NullMarked;
