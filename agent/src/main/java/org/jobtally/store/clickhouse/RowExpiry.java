package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Removes the rows of old jobs: by the tables' TTL, or on a server without TTL by dropping whole partitions. */
final class RowExpiry {
    private final ClickHouseSettings settings;
    private final Connection server;

    RowExpiry(ClickHouseSettings settings, Connection server) {
        this.settings = settings;
        this.server = server;
    }

    void apply(ServerVersion version) throws IOException {
        for (TableDefinition<?> table : Tables.ALL) {
            boolean own = table.is(Tables.PROCESSES) && settings.processRetention() != null;
            Duration kept = own ? settings.processRetention() : settings.retention();
            if (kept == null) {
                continue;
            }
            long days = kept.plusDays(1).minusNanos(1).toDays();
            if (version.isCurrent()) {
                setTtl(table, days);
            } else {
                dropPartitions(table, days);
            }
        }
    }

    /** A change of TTL makes the server visit every part, so an equal one is left alone. */
    private void setTtl(TableDefinition<?> table, long days) throws IOException {
        String interval = " + toIntervalDay(" + days + ")";
        String engine = server.selectOne("SELECT engine_full FROM system.tables WHERE database = "
                        + Sql.text(settings.database()) + " AND name = " + Sql.text(table.name()))
                .text("engine_full");
        if (!engine.contains(interval)) {
            alter(table, "MODIFY TTL " + Sql.name(table.endColumn()) + interval);
        }
    }

    private void dropPartitions(TableDefinition<?> table, long days) throws IOException {
        // The server's time, as for a TTL, so that a node with a wrong clock cannot empty the tables.
        Instant now = Instant.ofEpochSecond(
                server.selectOne("SELECT toUInt32(now()) AS seconds").integer("seconds"));
        String oldestKept = Sql.time(now.minus(Duration.ofDays(days)));
        List<Long> expired = new ArrayList<>();
        server.select(
                "SELECT DISTINCT toUInt32OrZero(partition) AS id FROM system.parts WHERE active AND database = "
                        + Sql.text(settings.database()) + " AND table = " + Sql.text(table.name())
                        + " AND id > 0 AND id < " + table.period().of("toTimeZone(" + oldestKept + ", 'UTC')"),
                row -> expired.add(row.integer("id")));
        for (long partition : expired) {
            alter(table, "DROP PARTITION " + partition);
        }
    }

    private void alter(TableDefinition<?> table, String change) throws IOException {
        server.execute("ALTER TABLE " + server.name(table) + server.onCluster() + " " + change);
    }
}
