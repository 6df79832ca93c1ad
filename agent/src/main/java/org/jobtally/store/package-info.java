/** Keeps records and finds them. Here is what the reading commands ask, and what every source answers. */
@NullMarked
package org.jobtally.store;

import org.jspecify.annotations.NullMarked;
