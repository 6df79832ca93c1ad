/** The per-node agent: where its parts are joined, started and stopped. */
@NullMarked
package org.jobtally.server;

import org.jspecify.annotations.NullMarked;
