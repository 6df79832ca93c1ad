package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The server's tables, and what brings them up to {@link Tables}. To look at them takes no right but {@code INSERT}. A
 * table of another shape is named in an exception, and never touched.
 */
final class Schema {
    private final ClickHouseSettings settings;
    private final Connection server;
    private final ServerVersion version;
    private final Map<String, String> engines = new HashMap<>();
    /** By {@code table.column}. */
    private final Map<String, String> types = new HashMap<>();

    private final List<String> changes = new ArrayList<>();
    private @Nullable String outdated;

    /** It looks, and changes nothing. */
    Schema(ClickHouseSettings settings, Connection server) throws IOException {
        this.settings = settings;
        this.server = server;
        version = ServerVersion.of(server);
        String database = Sql.text(settings.database());
        server.select(
                "SELECT name, engine FROM system.tables WHERE database = " + database,
                row -> engines.put(row.text("name"), row.text("engine")));
        server.select(
                "SELECT concat(table, '.', name) AS path, type FROM system.columns WHERE database = " + database,
                row -> types.put(row.text("path"), row.text("type")));
        if (engines.isEmpty()) {
            changes.add("CREATE DATABASE IF NOT EXISTS " + Sql.name(settings.database()) + server.onCluster());
        }
        for (TableDefinition<?> table : Tables.ALL) {
            String engine = engines.get(table.name());
            changes.addAll(engine == null ? List.of(create(table)) : migrate(table, engine));
        }
    }

    /** Creates missing tables and adds missing columns. If only the columns are refused, it is {@link #outdated}. */
    static Schema ensure(ClickHouseSettings settings, Connection server) throws IOException {
        Schema found = new Schema(settings, server);
        try {
            for (String change : found.changes) {
                server.execute(change);
            }
        } catch (ServerError e) {
            String remedy = "start this version's agent on the login node";
            if (!Tables.ALL.stream().allMatch(table -> found.has(table) || table.is(Tables.GPUS))) {
                throw new IOException("cannot create the tables (" + e.getMessage() + "): " + remedy, e);
            }
            found.outdated = "cannot add this version's columns (" + e.getMessage() + "): " + remedy
                    + ", or run as ClickHouse's admin: "
                    + String.join("; ", found.changes).replace('\n', ' ');
            return found;
        }
        return found.isUpToDate() ? found : new Schema(settings, server);
    }

    boolean has(TableDefinition<?> table) {
        return engines.containsKey(table.name());
    }

    boolean isUpToDate() {
        return changes.isEmpty();
    }

    /** What the admin must do about missing columns; null if nothing. */
    @Nullable
    String outdated() {
        return outdated;
    }

    ServerVersion version() {
        return version;
    }

    /** Throws if a table has taken another shape since. */
    void checkAgain() throws IOException {
        new Schema(settings, server);
    }

    <R> TableDefinition<R> asOnServer(TableDefinition<R> table) {
        return outdated == null
                ? table
                : table.withOnly(column -> types.containsKey(table.name() + "." + column.name()));
    }

    private String create(TableDefinition<?> table) {
        String columns = table.columns().stream()
                .map(column -> "    " + column.definition(version))
                .collect(Collectors.joining(",\n"));
        boolean indexed = version.isCurrent() && table.is(Tables.JOBS);
        return "CREATE TABLE IF NOT EXISTS " + server.name(table) + server.onCluster() + " (\n" + columns
                + (indexed ? ",\n    INDEX by_group group_keys TYPE bloom_filter(0.001) GRANULARITY 4" : "")
                + "\n) ENGINE = " + engine(table)
                + "\nPARTITION BY " + table.period().of(Sql.name(table.endColumn()))
                + "\nORDER BY (" + table.key() + ")"
                + "\nSETTINGS index_granularity = " + table.rowsPerGranule()
                + (version.isCurrent()
                        ? ", ttl_only_drop_parts = 1, fsync_after_insert = 1, fsync_part_directory = 1"
                        : "");
    }

    private String engine(TableDefinition<?> table) {
        if (settings.serverCluster() == null) {
            return "ReplacingMergeTree()";
        }
        return "ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/" + settings.database() + "/" + table.name()
                + "', '{replica}')";
    }

    private List<String> migrate(TableDefinition<?> table, String engine) throws IOException {
        if (!engine.endsWith("ReplacingMergeTree")) {
            throw foreign(table, "its engine is " + engine + ", which would count a resend twice");
        }
        List<String> additions = new ArrayList<>();
        for (Column<?> column : table.columns()) {
            String type = types.get(table.name() + "." + column.name());
            if (type == null && column.nullable()) {
                additions.add(
                        " ADD COLUMN " + (version.isCurrent() ? "IF NOT EXISTS " : "") + column.definition(version));
            } else if (type == null) {
                throw foreign(table, "it has no column " + column.name());
            } else if (!column.fits(type)) {
                throw foreign(table, "its column " + column.name() + " is " + type + ", not " + column.sqlType());
            }
        }
        return additions.isEmpty()
                ? List.of()
                : List.of("ALTER TABLE " + server.name(table) + server.onCluster() + String.join(",", additions));
    }

    private IOException foreign(TableDefinition<?> table, String difference) {
        return new IOException("the table " + settings.database() + "." + table.name() + " in " + server.location()
                + " is not jobtally's: " + difference + "; repair or rename it, or set another clickhouse.database");
    }
}
