/** Advice from history in words and in the syntax of other tools, and the files that it is drawn from. */
@NullMarked
package org.jobtally.report.history;

import org.jspecify.annotations.NullMarked;
