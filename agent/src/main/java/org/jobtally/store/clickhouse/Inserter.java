package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gets blocks of rows into the server: it prepares the schema, tries again, and singles out rows that are refused. */
final class Inserter {
    /** What the owner makes of trouble. */
    interface Policy {
        /** Returns after a pause if the insert is to be tried again, and throws if not. */
        void failed(IOException cause) throws IOException;

        void stored(Table<?> table, int rows);

        <R> void rejected(Table<R> table, List<R> rows, String reason);
    }

    /** Finding one bad row among 8,192 takes 27 requests. Past this many, parts that fail are set aside whole. */
    static final int MAX_REQUESTS_PER_BLOCK = 500;

    /** The server gathers many nodes' small inserts into one part, and answers once that is written. */
    private static final String GATHERED = "async_insert=1&wait_for_async_insert=1&";
    /** A gathered insert also fails for another node's rows, so only one made alone can blame ours. */
    private static final String ALONE = "async_insert=0&";

    private final ClickHouseSettings settings;
    private final Connection server;
    private final Policy policy;
    private @Nullable ServerVersion prepared;

    Inserter(ClickHouseSettings settings, Policy policy) {
        this.settings = settings;
        this.server = new Connection(settings);
        this.policy = policy;
    }

    /** Checks the schema, unless that was done since the last failure. */
    ServerVersion prepare() throws IOException {
        ServerVersion version = prepared;
        if (version == null) {
            version = ServerVersion.of(server);
            new Schema(settings, server, version).ensure();
            prepared = version;
        }
        return version;
    }

    /** Returns when each row is stored or rejected. */
    <R> void insert(Table<R> table, List<R> rows) throws IOException {
        if (rows.isEmpty() || attempt(table, rows, GATHERED) == null) {
            return;
        }
        ArrayDeque<List<R>> suspects = new ArrayDeque<>(List.of(rows));
        for (int requests = 1; !suspects.isEmpty(); requests++) {
            List<R> part = suspects.remove();
            String refusal = attempt(table, part, ALONE);
            if (refusal == null) {
                continue;
            }
            if (part.size() == 1 || requests + suspects.size() + 2 > MAX_REQUESTS_PER_BLOCK) {
                policy.rejected(table, part, refusal);
            } else {
                suspects.add(part.subList(0, part.size() / 2));
                suspects.add(part.subList(part.size() / 2, part.size()));
            }
        }
    }

    /** Null if the rows were stored, and else why the server refuses them. */
    private <R> @Nullable String attempt(Table<R> table, List<R> rows, String mode) throws IOException {
        while (true) {
            try {
                return send(table, rows, mode);
            } catch (IOException e) {
                prepared = null;
                policy.failed(e);
            }
        }
    }

    private <R> @Nullable String send(Table<R> table, List<R> rows, String mode) throws IOException {
        ServerVersion version = prepare();
        try {
            server.insert(table, rows, version.isCurrent() ? mode : "");
        } catch (ServerError e) {
            if (!e.blamesRows()) {
                throw e;
            }
            if (mode.equals(GATHERED)) {
                // A column whose type was changed fails as bad values do, and must not cost a row.
                prepared = null;
            }
            return String.valueOf(e.getMessage());
        }
        policy.stored(table, rows.size());
        return null;
    }
}
