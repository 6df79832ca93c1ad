/** A job's processes summed per command and over time, and the waste that follows. No I/O, no clock. */
@NullMarked
package org.jobtally.model.ledger;

import org.jspecify.annotations.NullMarked;
