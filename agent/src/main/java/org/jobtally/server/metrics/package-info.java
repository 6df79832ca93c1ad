/** {@code /metrics}: capped series whose counters never fall, the agent's own health, and who may scrape them. */
@NullMarked
package org.jobtally.server.metrics;

import org.jspecify.annotations.NullMarked;
