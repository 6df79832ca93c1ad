/** Subscribes to the kernel's exit records and process events, proves that they arrive, and reads them in batches. */
@NullMarked
package org.jobtally.kernel.events;

import org.jspecify.annotations.NullMarked;
