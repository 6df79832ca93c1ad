/** HTTP on the unix socket and on TCP: routes, requests and responses, and the bounded server behind them. */
@NullMarked
package org.jobtally.server.http;

import org.jspecify.annotations.NullMarked;
