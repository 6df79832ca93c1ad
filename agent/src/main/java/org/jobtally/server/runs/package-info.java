/** The job of one {@code jobtally run}, and the routes by which the agent accounts it for a user without root. */
@NullMarked
package org.jobtally.server.runs;

import org.jspecify.annotations.NullMarked;
