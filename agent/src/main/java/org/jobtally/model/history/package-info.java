/** Earlier runs, their groups, and what to request for the next run of each. */
@NullMarked
package org.jobtally.model.history;

import org.jspecify.annotations.NullMarked;
