/** Reads Linux, and knows no job. Here are the system calls that the JDK lacks, and the loop that reads events. */
@NullMarked
package org.jobtally.kernel;

import org.jspecify.annotations.NullMarked;
