/** A node's job records and process rows on disk: checkpoints, crash recovery and retention. */
@NullMarked
package org.jobtally.store.local;

import org.jspecify.annotations.NullMarked;
