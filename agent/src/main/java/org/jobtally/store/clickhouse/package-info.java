/**
 * A cluster's jobs in ClickHouse: the schema, the spool and sender that fill it, and the queries that read it.
 *
 * <p>Delivery is at least once. Every row has a key that a resend repeats, the tables replace rows of equal key, and
 * queries read them with {@code FINAL}, so that each counts once.
 */
@NullMarked
package org.jobtally.store.clickhouse;

import org.jspecify.annotations.NullMarked;
