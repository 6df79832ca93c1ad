/** Chooses the records that make up a job, and merges them into the report that every format shows. */
@NullMarked
package org.jobtally.model.merge;

import org.jspecify.annotations.NullMarked;
