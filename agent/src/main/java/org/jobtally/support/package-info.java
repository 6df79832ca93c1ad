/** Helpers that know nothing of the product: JSON, the log, worker threads, and amounts as text. */
@NullMarked
package org.jobtally.support;

import org.jspecify.annotations.NullMarked;
