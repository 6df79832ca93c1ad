package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.StoredJob;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A current engine. Its HTTP front is a stand-in, so transport is tested on Debian's server. */
class CurrentEngineIT extends EngineContract {
    @Override
    TestServer startServer(Path directory) throws Exception {
        return TestServer.current(directory);
    }

    @Override
    String refusing(String table, String condition) {
        return "ALTER TABLE " + table + " ADD CONSTRAINT refusal CHECK NOT (" + condition + ")";
    }

    @Override
    String firstSchema() {
        return "schema-1-current.sql";
    }

    @Test
    void theManualsGrantsLetANodeInsertButNotReadAndTheLoginNodeDoTheRest(@TempDir Path directory) throws Exception {
        try (TestServer own = TestServer.current(directory.resolve("server"))) {
            ClickHouseSettings settings = own.settings("jobtally", "retention = '30d'");
            ClickHouseSource source = new ClickHouseSource(settings);
            Connection connection = new Connection(settings);
            own.restartWith(grantsOf("jobtally_login"));
            Schema.ensure(settings, connection);
            new RowExpiry(settings, connection).apply(ServerVersion.of(connection));
            own.sql("ALTER TABLE jobtally.steps DROP COLUMN memory_requested_bytes");

            own.restartWith(grantsOf("jobtally_node"));
            StoredJob job = new SimulatedJob(1, "n1").store(directory);
            try (ClickHouseExport node = new ClickHouseExport(own.settings("jobtally"), directory)) {
                node.add(job);
                node.start();
                Shell.await("the remedy", () -> node.counters().problem() != null);
                assertThat(node.counters().problem())
                        .contains(
                                "Not enough privileges",
                                "run as ClickHouse's admin: ALTER TABLE `jobtally`.`steps` ADD");
                assertThatThrownBy(() -> Found.in(source, "1", Viewer.ALL)).hasMessageEndingWith("ask on a login node");
            }

            own.restartWith(grantsOf("jobtally_login"));
            assertThat(Found.in(source, "1", Viewer.ALL).records).containsExactly(job.record());
            Schema.ensure(settings, connection);

            own.restartWith(grantsOf("jobtally_node"));
            try (ClickHouseExport node = new ClickHouseExport(own.settings("jobtally"), directory)) {
                node.start();
                Shell.await("the whole job", () -> node.counters().sentJobs() == 1);
                assertThat(node.counters().failures()).isZero();
            }
        }
    }

    private static List<String> grantsOf(String user) throws IOException {
        return Files.readAllLines(Checkout.ROOT.resolve("docs/storage.md")).stream()
                .filter(line -> line.startsWith("GRANT ") && line.endsWith(" TO " + user + ";"))
                .map(line -> line.replace(" TO " + user + ";", ""))
                .toList();
    }
}
