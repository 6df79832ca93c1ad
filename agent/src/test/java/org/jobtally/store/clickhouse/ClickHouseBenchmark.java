package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jobtally.store.local.StoredJob;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Shell;

/** Simulated nodes send their jobs through the agent's spool and sender; then the launcher reads them. */
final class ClickHouseBenchmark {
    private static final int JOBS_PER_NODE = 5;
    private static final int NODES_AT_ONCE = 2;
    private static final int RUNS = 3;
    private static final int WIDE_JOB = 1;
    private static final int NARROW_JOB = 1001;

    private final Path directory;
    private final int nodes;
    private final int rowsPerJob;

    private ClickHouseBenchmark(Path directory, int nodes, long rows) {
        this.directory = directory;
        this.nodes = nodes;
        rowsPerJob = (int) (rows / nodes / JOBS_PER_NODE);
    }

    /** Arguments: an empty directory, the count of nodes, the count of process rows. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        ClickHouseBenchmark benchmark =
                new ClickHouseBenchmark(directory, Integer.parseInt(args[1]), Long.parseLong(args[2]));
        List<List<StoredJob>> jobs = benchmark.storeJobs();
        try (TestServer server = TestServer.current(directory.resolve("current"))) {
            benchmark.measure(server, jobs);
        }
        try (TestServer server = TestServer.debian(directory.resolve("debian"))) {
            benchmark.measure(server, jobs);
        }
    }

    /** Each node has its part of one job that spans them all, and jobs of its own. */
    private List<List<StoredJob>> storeJobs() throws IOException {
        List<List<StoredJob>> byNode = new ArrayList<>();
        for (int node = 0; node < nodes; node++) {
            List<StoredJob> jobs = new ArrayList<>();
            for (int i = 0; i < JOBS_PER_NODE; i++) {
                int id = i == 0 ? WIDE_JOB : NARROW_JOB - 1 + node * JOBS_PER_NODE + i;
                SimulatedJob job = new SimulatedJob(id, "n" + node);
                job.nodeCount = i == 0 ? nodes : 1;
                job.uid = 2000L + id % 200;
                job.user = "u" + job.uid;
                job.account = "project" + id % 20;
                job.commands =
                        List.of("python", "bash", "sort", "awk", "gzip", "cat", "tool" + id % 97, "solver" + id % 13);
                job.processes = rowsPerJob;
                job.timelineBuckets = 120;
                jobs.add(job.store(directory.resolve("files")));
            }
            byNode.add(jobs);
        }
        return byNode;
    }

    private void measure(TestServer server, List<List<StoredJob>> byNode) throws Exception {
        ClickHouseSettings settings = server.settings("jobtally");
        new ClickHouseImport(settings, totals -> {}, System.err::println);
        System.out.println("\nClickHouse " + server.sql("SELECT version()"));

        long start = System.nanoTime();
        ExecutorService pool = Executors.newFixedThreadPool(NODES_AT_ONCE);
        try {
            List<Callable<Long>> sends = byNode.stream()
                    .<Callable<Long>>map(jobs -> () -> send(settings, jobs))
                    .toList();
            long rows = 0;
            for (Future<Long> sent : pool.invokeAll(sends)) {
                rows += sent.get();
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            assertThat(server.count("jobtally.processes FINAL"))
                    .isEqualTo(rows)
                    .isEqualTo((long) nodes * JOBS_PER_NODE * rowsPerJob);
            System.out.printf(
                    "%,d process rows from %,d nodes in %.0f s: %,.0f a second%n",
                    rows, nodes, seconds, rows / seconds);
        } finally {
            pool.shutdownNow();
        }

        for (TableDefinition<?> table : Tables.ALL) {
            server.sql("OPTIMIZE TABLE jobtally." + table.name() + " FINAL");
        }
        System.out.println("table\trows\tbytes a row\n"
                + server.sql("SELECT table, sum(rows), round(sum(bytes_on_disk) / sum(rows), 1) FROM system.parts"
                        + " WHERE active AND database = 'jobtally' GROUP BY table ORDER BY table"));
        compareReads(Files.writeString(
                directory.resolve("site.toml"),
                "socket = 'none'\nstate_dir = 'none'\n" + server.config(server.url(), "jobtally")));
    }

    private long send(ClickHouseSettings settings, List<StoredJob> jobs) throws Exception {
        try (ClickHouseExport export = new ClickHouseExport(settings, Files.createTempDirectory(directory, "node"))) {
            jobs.forEach(export::add);
            export.start();
            while (export.counters().spoolJobs() > 0) {
                Thread.sleep(5);
            }
            return export.counters().sentProcessRows();
        }
    }

    private void compareReads(Path config) throws Exception {
        System.out.println("command\tClickHouse s\tfiles s\tratio");
        List<String> commands = List.of(
                "report " + NARROW_JOB,
                "report " + WIDE_JOB,
                "processes " + NARROW_JOB,
                "waste --by command",
                "waste --by user");
        for (String command : commands) {
            double[] fromServer = new double[RUNS];
            double[] fromFiles = new double[RUNS];
            for (int run = 0; run < RUNS; run++) {
                fromServer[run] = seconds(command, "--config", config);
                fromFiles[run] = seconds(command, "--state-dir", directory.resolve("files"));
            }
            System.out.printf(
                    "%s\t%.2f\t%.2f\t%.2f%n",
                    command, median(fromServer), median(fromFiles), median(fromServer) / median(fromFiles));
        }
    }

    private static double seconds(String command, Object... source) {
        Object[] line = Stream.of(new Object[] {Checkout.LAUNCHER}, command.split(" ", 0), source)
                .flatMap(Stream::of)
                .toArray();
        long start = System.nanoTime();
        Shell.run(line).ok();
        return (System.nanoTime() - start) / 1e9;
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
