/** Measures the memory that a job needs, without its page cache. */
@NullMarked
package org.jobtally.sensor.memory;

import org.jspecify.annotations.NullMarked;
