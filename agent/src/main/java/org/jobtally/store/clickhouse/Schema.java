package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Brings the server's tables up to {@link Tables}. Where they already are, it needs no right but to see them. */
final class Schema {
    private final ClickHouseSettings settings;
    private final Connection server;
    private final ServerVersion version;

    Schema(ClickHouseSettings settings, Connection server, ServerVersion version) {
        this.settings = settings;
        this.server = server;
        this.version = version;
    }

    /** Creates missing tables and adds missing optional columns. A table of another shape is named, not touched. */
    void ensure() throws IOException {
        for (String change : changes()) {
            server.execute(change);
        }
    }

    /** The statements that {@link #ensure} would run. */
    List<String> changes() throws IOException {
        String database = Sql.text(settings.database());
        Map<String, String> engines = new HashMap<>();
        server.select(
                "SELECT name, engine FROM system.tables WHERE database = " + database,
                row -> engines.put(row.text("name"), row.text("engine")));
        Map<String, String> types = new HashMap<>();
        server.select(
                "SELECT concat(table, '.', name) AS path, type FROM system.columns WHERE database = " + database,
                row -> types.put(row.text("path"), row.text("type")));

        List<String> changes = new ArrayList<>();
        if (engines.isEmpty()) {
            changes.add("CREATE DATABASE IF NOT EXISTS " + Sql.name(settings.database()) + onCluster(settings));
        }
        for (Table<?> table : Tables.ALL) {
            String engine = engines.get(table.name());
            changes.addAll(engine == null ? List.of(create(table)) : migrate(table, engine, types));
        }
        return changes;
    }

    private String create(Table<?> table) {
        String columns = table.columns().stream()
                .map(column -> "    " + column.definition(version))
                .collect(Collectors.joining(",\n"));
        boolean indexed = version.isCurrent() && table.is(Tables.JOBS);
        return "CREATE TABLE IF NOT EXISTS " + server.name(table) + onCluster(settings) + " (\n" + columns
                + (indexed ? ",\n    INDEX by_group group_keys TYPE bloom_filter(0.001) GRANULARITY 4" : "")
                + "\n) ENGINE = " + engine(table)
                + "\nPARTITION BY " + table.period().of(Sql.name(table.endColumn()))
                + "\nORDER BY (" + table.key() + ")"
                + "\nSETTINGS index_granularity = " + table.rowsPerGranule()
                + (version.isCurrent()
                        ? ", ttl_only_drop_parts = 1, fsync_after_insert = 1, fsync_part_directory = 1"
                        : "");
    }

    static String onCluster(ClickHouseSettings settings) {
        return settings.serverCluster() == null ? "" : " ON CLUSTER " + Sql.name(settings.serverCluster());
    }

    private String engine(Table<?> table) {
        if (settings.serverCluster() == null) {
            return "ReplacingMergeTree()";
        }
        return "ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/" + settings.database() + "/" + table.name()
                + "', '{replica}')";
    }

    private List<String> migrate(Table<?> table, String engine, Map<String, String> types) throws IOException {
        if (!engine.endsWith("ReplacingMergeTree")) {
            throw foreign(table, "its engine is " + engine + ", which would count a resend twice");
        }
        List<String> changes = new ArrayList<>();
        for (Column<?> column : table.columns()) {
            String type = types.get(table.name() + "." + column.name());
            if (type == null && column.nullable()) {
                changes.add("ALTER TABLE " + server.name(table) + onCluster(settings) + " ADD COLUMN "
                        + (version.isCurrent() ? "IF NOT EXISTS " : "") + column.definition(version));
            } else if (type == null) {
                throw foreign(table, "it has no column " + column.name());
            } else if (!column.fits(type)) {
                throw foreign(table, "its column " + column.name() + " is " + type + ", not " + column.sqlType());
            }
        }
        return changes;
    }

    private IOException foreign(Table<?> table, String difference) {
        return new IOException("the table " + settings.database() + "." + table.name() + " in " + server.location()
                + " is not jobtally's: " + difference + "; repair or rename it, or set another clickhouse.database");
    }
}
