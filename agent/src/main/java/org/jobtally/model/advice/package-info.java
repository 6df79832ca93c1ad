/** What to ask for next time. Too little memory kills the next job, so every doubt withholds the advice. */
@NullMarked
package org.jobtally.model.advice;

import org.jspecify.annotations.NullMarked;
