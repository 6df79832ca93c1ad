/** The reading routes of the unix socket. Each answers by the peer's uid. */
@NullMarked
package org.jobtally.server.api;

import org.jspecify.annotations.NullMarked;
