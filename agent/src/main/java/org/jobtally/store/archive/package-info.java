/** The directory that a cluster's nodes share: a directory of records for each user, written with that user's rights. */
@NullMarked
package org.jobtally.store.archive;

import org.jspecify.annotations.NullMarked;
