package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.store.JobFilter;
import org.jobtally.store.Progress;
import org.jobtally.store.Resource;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.WasteTally;
import org.jobtally.store.local.StoreSource;
import org.jobtally.store.local.StoredJob;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What must hold on every version of ClickHouse. Each test has a database of its own. */
@Tag("servers")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EngineContract {
    private static final List<String> HOSTILE_NAMES = List.of(
            "'; DROP TABLE jobs; --",
            "a\\'b\\",
            "q\"uote`",
            "new\nline\ttab",
            "\u001b[2J",
            "a|b",
            "<script>",
            "=1+1",
            "a) R 1 (b",
            "cut\ufffd",
            "\ud83e\udda0\u2028",
            "{jobs}",
            "nul\0",
            "\\N",
            "");
    private static final Viewer ADA = new Viewer(1001, false);

    TestServer server;
    private String database;
    private Path files;
    private int databases;

    abstract TestServer startServer(Path directory) throws Exception;

    /** A statement after which the table refuses the rows that meet the condition. */
    abstract String refusing(String table, String condition);

    /** The schema of the first release, under src/test/resources. */
    abstract String firstSchema();

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        server = startServer(directory);
    }

    @AfterAll
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    @BeforeEach
    void chooseDatabase(@TempDir Path directory) {
        database = "test" + ++databases;
        files = directory;
    }

    @Test
    void recordsAndRowsComeBackBitForBitWhateverTheirNames() throws Exception {
        StoredJob job = new SimulatedJob(7, "n1")
                .with(sample -> {
                    sample.commands = HOSTILE_NAMES;
                    sample.account = HOSTILE_NAMES.get(0);
                    sample.incompleteReasons = HOSTILE_NAMES;
                    sample.processes = 300;
                })
                .store(files);
        load(job, new SimulatedJob(70, "n1").store(files));

        assertThat(Found.in(source(), "7", ADA).records).containsExactly(job.record());
        assertThat(Found.rows(source(), job.record(), ADA)).hasSize(300).isEqualTo(SimulatedJob.rowsOf(job));
        assertThat(waste(WasteQuery.By.COMMAND).rows())
                .extracting(WasteTable.Row::name)
                .containsAll(HOSTILE_NAMES);
        assertThat(server.sql("SELECT length(incomplete_reasons), memory_peak_bytes, outcome, toUInt32(end) FROM "
                        + database + ".jobs WHERE job_id = '7'"))
                .isEqualTo("15\t" + job.record().memory().peakBytes() + "\tcompleted\t"
                        + job.record().end().getEpochSecond());
    }

    @Test
    void theSwapPeakHasItsColumn() throws Exception {
        load(new SimulatedJob(7, "n1").store(files));

        assertThat(server.sql("SELECT memory_swap_peak_bytes FROM " + database + ".jobs"))
                .isEqualTo("4096");
    }

    @Test
    void eachGpuHasARowAlsoInADatabaseOfTheFirstRelease() throws Exception {
        createFirstSchema();
        ClickHouseSettings settings = server.settings(database);
        Connection connection = new Connection(settings);
        Batch batch = new Batch(connection, Schema.ensure(settings, connection), 1000, 1, null);
        batch.add(SampleJob.python("7").gpus(0.5, 0).record(), rows -> {}, damage -> {});
        batch.flush();

        assertThat(server.sql(
                        "SELECT `index`, uuid, busy_seconds, used FROM " + database + ".gpus FINAL ORDER BY `index`"))
                .isEqualTo("0\tGPU-0\t1800\t1\n1\tGPU-1\t0\t0");
        assertThat(server.sql("SELECT gpu_idle_seconds FROM " + database + ".jobs"))
                .isEqualTo("5400");
        assertThat(server.sql("SELECT gpu_busy_seconds FROM " + database + ".commands"))
                .isEqualTo("1800");
    }

    @Test
    void anyTextInAQueryStaysText() throws Exception {
        Connection connection = new Connection(server.settings(database));
        for (String name : HOSTILE_NAMES) {
            assertThat(connection
                            .selectOne("SELECT " + Sql.text(name) + " AS name")
                            .text("name"))
                    .isEqualTo(name);
        }
    }

    @Test
    void idsResolveAsInFiles() throws Exception {
        load(
                arrayTask(100, "4"),
                arrayTask(104, "3"),
                component(200, 0),
                component(201, 1),
                new SimulatedJob("12.server", "n1").store(files));

        assertThat(idsFound("100")).containsExactlyInAnyOrder("100", "104");
        assertThat(idsFound("100_3")).containsExactly("104");
        assertThat(idsFound("100_4")).containsExactly("100");
        assertThat(idsFound("104.0")).containsExactly("104");
        assertThat(idsFound("s5K1KKYAYG5104.0")).containsExactly("104");
        assertThat(idsFound("200+1")).containsExactly("201");
        assertThat(idsFound("12")).containsExactly("12.server");
        assertThat(idsFound("10")).isEmpty();
    }

    @Test
    void aUserSeesAndReplacesNothingOfAnothers() throws Exception {
        StoredJob adas = new SimulatedJob(7, "n1").store(files);
        NodeRecord forged = Copies.with(adas.record(), "uid", 1002L);
        load(
                adas,
                new StoredJob(forged, null),
                new SimulatedJob(8, "n1").with(job -> job.uid = null).store(files));
        Viewer bob = new Viewer(1002, false);

        assertThat(Found.in(source(), "7", ADA).records).containsExactly(adas.record());
        assertThat(Found.in(source(), "7", bob).records).containsExactly(forged);
        assertThat(Found.rows(source(), adas.record(), bob)).isEmpty();
        assertThatThrownBy(() -> Found.rows(source(), forged, bob)).hasMessageContaining("are not kept");
        assertThat(Found.in(source(), "8", new Viewer(0, false)).records).isEmpty();
        assertThat(Found.in(source(), "8", Viewer.ALL).records).hasSize(1);
    }

    @Test
    void theServerRanksWasteAsFilesDoAlsoAfterAResend() throws Exception {
        StoredJob[] jobs = variedJobs();
        load(jobs);
        server.sql("SYSTEM STOP MERGES");
        load(jobs);
        Instant exactEnd = jobs[20].record().end();

        for (WasteQuery.By by : WasteQuery.By.values()) {
            assertRanksAsFiles(jobs, new WasteQuery(by, null, 100), Viewer.ALL);
            assertRanksAsFiles(jobs, new WasteQuery(by, exactEnd, 100), ADA);
            assertRanksAsFiles(jobs, new WasteQuery(by, exactEnd.plusNanos(1), 3), Viewer.ALL);
            assertRanksAsFiles(jobs, new WasteQuery(by, Instant.EPOCH, 3), new Viewer(5, false));
            for (Resource of : Resource.values()) {
                assertRanksAsFiles(jobs, new WasteQuery(by, of, null, null, null, 100), Viewer.ALL);
                assertRanksAsFiles(jobs, new WasteQuery(by, of, exactEnd, 1002L, "account1", 100), Viewer.ALL);
            }
        }
        assertThat(Found.rows(source(), jobs[0].record(), Viewer.ALL)).isEqualTo(SimulatedJob.rowsOf(jobs[0]));
        assertThat(server.count(database + ".steps FINAL")).isEqualTo(2L * jobs.length);
        server.sql("SYSTEM START MERGES");
    }

    @Test
    void sumsPastTheRangeOfALongAndANodeWithTwoRecordsRankAsInFiles() throws Exception {
        List<StoredJob> jobs = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            SimulatedJob job = new SimulatedJob(i / 2, "n1");
            job.nodeCount = 2;
            job.end = job.end.minusSeconds(86_400L * (i % 2));
            job.requestedBytes = 1L << 47;
            jobs.add(job.store(files));
        }
        StoredJob[] all = jobs.toArray(StoredJob[]::new);
        load(all);

        assertThat(waste(WasteQuery.By.USER).requestedSeconds()).isBetween(1e19, 1e21);
        assertRanksAsFiles(all, new WasteQuery(WasteQuery.By.USER, null, 100), Viewer.ALL);
    }

    @Test
    void aDamagedOrNewerRecordIsNamedAndTheRestIsFound() throws Exception {
        StoredJob sound = new SimulatedJob(7, "n1").store(files);
        load(
                sound,
                new StoredJob(Copies.with(new SimulatedJob(7, "n2").store(files).record(), "format", 2), null));
        server.sql("INSERT INTO " + database + ".jobs (job_key, job_id, node, record) VALUES ('7', '7', 'n3', '{')");

        Found found = Found.in(source(), "7", Viewer.ALL);

        assertThat(found.records).containsExactly(sound.record());
        assertThat(found.problems)
                .hasSize(2)
                .anyMatch(line -> line.matches("job 7 of node n2 .*format 2 needs a newer jobtally"))
                .anyMatch(line -> line.matches("job 7 of node n3 .*not valid JSON.*"));
    }

    @Test
    void aRecordOfOverAMebibyteComesBack() throws Exception {
        StoredJob job = new SimulatedJob(7, "n1")
                .with(sample -> sample.incompleteReasons = Collections.nCopies(3000, "\u00e4".repeat(64)))
                .store(files);
        load(job);
        assertThat(Found.in(source(), "7", ADA).records).containsExactly(job.record());
    }

    @Test
    void anImportLeavesOutAnEditedRecordThatWouldCancelOthersWaste() throws Exception {
        new SimulatedJob(1, "n1").store(files);
        Path edited = new SimulatedJob(2, "n1").store(files).file();
        Files.writeString(edited, Files.readString(edited).replace("_byte_seconds\":", "_byte_seconds\":-"));
        List<String> problems = new ArrayList<>();

        new ClickHouseImport(server.settings(database), totals -> {}, problems::add).load(new StoreSource(files), null);

        assertThat(idsIn("jobs")).isEqualTo("1");
        assertThat(problems).singleElement().asString().endsWith("its figures are impossible");
    }

    @Test
    void tablesOfTheFirstReleaseWorkAndGainMissingColumns() throws Exception {
        createFirstSchema();
        load(new SimulatedJob(1, "n1").store(files));
        server.sql("ALTER TABLE " + database + ".jobs DROP COLUMN cpu_allocated");
        server.sql("ALTER TABLE " + database + ".jobs ADD COLUMN from_a_newer_release Nullable(Int64)");
        assertThat(source().isReady()).isFalse();

        load(new SimulatedJob(2, "n1").store(files));

        assertThat(source().isReady()).isTrue();
        assertThat(server.sql("SELECT job_id, cpu_allocated FROM " + database + ".jobs ORDER BY job_id"))
                .isEqualTo("1\t\\N\n2\t4");
        assertThat(server.sql("SELECT job_id, memory_requested_bytes FROM " + database
                        + ".steps WHERE step = 'batch' ORDER BY job_id"))
                .isEqualTo("1\t17179869184\n2\t17179869184");
    }

    @Test
    void aNodeThatMayOnlyInsertSendsTheFirstReleasesSpoolAndFillsNewColumnsOnceTheAdminAddsThem() throws Exception {
        createFirstSchema();
        server.sql("ALTER TABLE " + database + ".processes DROP COLUMN major_faults");
        Path fixture = Checkout.ROOT.resolve("agent/src/test/resources/org/jobtally/store/format-1/clickhouse");
        Shell.run("cp", "-r", fixture, files).ok();
        String processes =
                "SELECT count(), count(major_faults), countIf(command = 'sort') FROM " + database + ".processes FINAL";

        try (Relay node = new Relay(server.url());
                ClickHouseExport export =
                        new ClickHouseExport(TestServer.parse(server.config(node.url(), database)), files)) {
            node.insertsOnly = true;
            export.start();
            Shell.await("the remedy", () -> export.counters().problem() != null);
            String problem = export.counters().problem();
            assertThat(idsIn("jobs")).as(problem).isEqualTo("1\n2");
            assertThat(export.counters().spoolJobs()).isEqualTo(2);
            ClickHouseSource onNode = new ClickHouseSource(TestServer.parse(server.config(node.url(), database)));
            assertThat(onNode.isReady()).isFalse();
            assertThatThrownBy(() -> Found.in(onNode, "1", Viewer.ALL)).hasMessageEndingWith("ask on a login node");

            for (String statement : problem.split("run as ClickHouse's admin: ", -1)[1].split("; ", -1)) {
                server.sql(statement);
            }
            Shell.await(
                    "an empty spool",
                    () -> export.counters().spoolJobs() == 0
                            && export.counters().problem() == null);
            assertThat(export.counters().sentJobs()).isEqualTo(2);
        }
        assertThat(server.sql(processes)).isEqualTo("9\t9\t2");
        assertThat(server.sql(
                        "SELECT job_id, record_id, uid, processes, memory_requested_bytes, memory_peak_bytes FROM "
                                + database + ".jobs FINAL ORDER BY job_id"))
                .isEqualTo(
                        "1\t4561275690008828744\t61001\t5\t1073741824\t9347072\n2\t606408236834704851\t61002\t4\t2147483648\t6651904");
    }

    @Test
    void aScanFindsWhatItFindsInFiles() throws Exception {
        StoredJob[] jobs = variedJobs();
        load(jobs);
        Instant exactEnd = jobs[20].record().end();
        List<JobFilter> filters = List.of(
                JobFilter.since(null),
                JobFilter.since(exactEnd),
                JobFilter.since(exactEnd.plusNanos(1)),
                new JobFilter(1002L, null, null),
                new JobFilter(null, "*", null),
                new JobFilter(null, "tool_1%?", null),
                new JobFilter(1001L, "*_1%*", exactEnd));
        for (JobFilter filter : filters) {
            for (Viewer viewer : List.of(Viewer.ALL, ADA)) {
                Found found = new Found();
                source().scan(filter, viewer, found);
                assertThat(found.records)
                        .as("%s for %s", filter, viewer)
                        .isSortedAccordingTo(Comparator.comparing(NodeRecord::jobId))
                        .containsExactlyInAnyOrderElementsOf(Stream.of(jobs)
                                .map(StoredJob::record)
                                .filter(record -> filter.matches(record) && viewer.sees(record))
                                .toList());
                assertThat(!found.records.isEmpty() || viewer.equals(ADA)).isTrue();
            }
        }
    }

    @Test
    void aColumnThatChangesTypeStopsTheSenderAndLosesNothing() throws Exception {
        try (ClickHouseExport export = startExport()) {
            Shell.await("the tables", source()::isReady);
            server.sql("ALTER TABLE " + database + ".commands DROP COLUMN failed");
            server.sql("ALTER TABLE " + database + ".commands ADD COLUMN failed Array(UUID)");
            export.add(new SimulatedJob(1, "n1").store(files));

            Shell.await(
                    "the cause",
                    () -> String.valueOf(export.counters().problem())
                            .contains("its column failed is Array(UUID), not Int64"));
            assertThat(export.counters().spoolJobs()).isOne();

            server.sql("DROP TABLE " + database + ".commands");
            Shell.await(
                    "an empty spool",
                    () -> export.counters().spoolJobs() == 0
                            && export.counters().problem() == null);
            assertThat(export.counters().rejectedRows()).isZero();
        }
        assertThat(server.count(database + ".commands FINAL")).isEqualTo(3);
        assertThat(server.count(database + ".jobs FINAL")).isOne();
    }

    @Test
    void aForeignTableIsNamedAndLeftAlone() throws Exception {
        server.sql("CREATE DATABASE " + database);
        server.sql("CREATE TABLE " + database + ".steps (x UInt8) ENGINE = MergeTree() ORDER BY x");

        assertThatThrownBy(this::load)
                .hasMessageContaining(database + ".steps")
                .hasMessageContaining("engine is MergeTree");
        assertThat(server.count("system.columns WHERE database = '" + database + "'"))
                .isOne();
    }

    @Test
    void aJobsRejectedRowsAreSetAsideHoldUpNoOthersAndCanBeLoadedLater() throws Exception {
        load();
        server.sql(refusing(database + ".processes", "job_id = '1' AND seq IN (4, 31)"));
        StoredJob job =
                new SimulatedJob(1, "n1").with(sample -> sample.processes = 40).store(files);
        try (ClickHouseExport export = new ClickHouseExport(server.settings(database), files)) {
            export.add(job);
            export.add(new SimulatedJob(2, "n1").store(files));
            export.start();
            Shell.await("an empty spool", () -> export.counters().spoolJobs() == 0);

            assertThat(export.counters().rejectedRows()).isEqualTo(40);
            assertThat(export.counters().sentProcessRows()).isEqualTo(12);
        }
        assertThat(server.count(database + ".jobs FINAL")).isEqualTo(2);
        assertThat(idsIn("processes")).isEqualTo("2");

        server.sql("DROP TABLE " + database + ".processes");
        load();
        String insert = "INSERT INTO " + database + ".processes FORMAT JSONEachRow";
        server.sql(
                "query=" + URLEncoder.encode(insert, StandardCharsets.UTF_8),
                Files.readString(files.resolve("clickhouse/rejected/processes.jsonl")));
        assertThat(Found.rows(source(), job.record(), ADA)).isEqualTo(SimulatedJob.rowsOf(job));
    }

    @Test
    void retentionRemovesOldProcessRowsSoonerThanOldJobs() throws Exception {
        load(endedDaysAgo(1), endedDaysAgo(50), endedDaysAgo(400));
        ClickHouseSettings settings = server.settings(database, "retention = '200d'", "process_retention = '30d'");

        try (ClickHouseExport export = new ClickHouseExport(settings, files)) {
            export.start();
            Shell.await(
                    "old rows to go",
                    () -> idsIn("processes").equals("1") && idsIn("jobs").equals("1\n50"));
            Shell.await("old commands to go", () -> idsIn("commands").equals("1\n50"));
        }

        String changes = "system.mutations WHERE database = '" + database + "'";
        long before = server.count(changes);
        Connection connection = new Connection(settings);
        new RowExpiry(settings, connection).apply(ServerVersion.of(connection));
        assertThat(server.count(changes)).isEqualTo(before);
    }

    @Test
    void everyDocumentedQueryGivesRows() throws Exception {
        database = "jobtally";
        load(variedJobs());
        String file = Files.readString(Checkout.ROOT.resolve("deploy/clickhouse/queries.sql"));
        List<String> queries = List.of(file.replaceAll("(?m)^--.*\n", "").split(";\n"));

        assertThat(queries).hasSizeGreaterThan(10);
        for (String query : queries) {
            assertThat(server.sql(query)).as(query).isNotEmpty().doesNotContain("Exception");
        }
    }

    /** Three nodes each, with every reason to be left out or marked, often on one node alone. */
    private StoredJob[] variedJobs() throws IOException {
        List<StoredJob> jobs = new ArrayList<>();
        Instant now = Instant.now();
        for (int i = 0; i < 72; i++) {
            int number = i / 3;
            boolean last = i % 3 == 2;
            SimulatedJob job = new SimulatedJob(number < 4 ? 4200 + number / 2 : 4200 + number, "n" + i % 6);
            job.attempt = number < 4 ? number % 2 : 0;
            job.end = now.minusSeconds(3000L * i);
            job.nodeCount = number == 5 ? Integer.valueOf(4) : number == 6 ? null : Integer.valueOf(3);
            job.uid = number == 7 ? null : Long.valueOf(1001 + number % 3);
            job.user = job.uid == null || job.uid == 1003 || last ? null : "user" + job.uid;
            job.account = number % 4 == 0 ? null : "account" + number % 4;
            job.outcome = number == 8 && last ? Outcome.OUT_OF_MEMORY : number == 9 ? null : Outcome.COMPLETED;
            job.requestedBytes = (number == 8 || number == 10) && last ? null : job.requestedBytes;
            job.wholeNode = (number == 10 || number == 12) && last;
            job.incompleteReasons = number % 5 == 3 && last ? List.of("records were lost") : List.of();
            job.commands = List.of("tool_" + number % 5 + "%\u00e4", "python", last ? WasteTable.IDLE : "bash");
            job.arrayJobId = number == 14 ? "4000" : null;
            job.arrayTaskId = number == 14 ? "3" : null;
            job.gpus = number % 2 == 1 && (number != 3 || last);
            job.gpusMeasured = number != 11 || last;
            job.hetJobId = number == 15 && last ? "4100" : null;
            job.hetJobOffset = number == 15 && last ? 1 : null;
            jobs.add(job.store(files));
        }
        return jobs.toArray(StoredJob[]::new);
    }

    private void assertRanksAsFiles(StoredJob[] jobs, WasteQuery query, Viewer viewer) throws IOException {
        WasteTally tally = new WasteTally(query, viewer, Progress.NONE);
        Stream.of(jobs).forEach(job -> tally.record(job.record()));
        // Sums in another order differ in their last bits.
        assertThat(source().waste(query, viewer, Progress.NONE))
                .as("%s for %s", query, viewer)
                .usingRecursiveComparison()
                .withEqualsForType((a, b) -> Objects.equals(a, b) || Math.abs(a - b) <= 1e-12 * b, Double.class)
                .isEqualTo(tally.table());
    }

    private void createFirstSchema() throws IOException {
        server.sql("CREATE DATABASE " + database);
        Path schema = Checkout.ROOT
                .resolve("agent/src/test/resources/org/jobtally/clickhouse")
                .resolve(firstSchema());
        for (String statement : Files.readString(schema).strip().split(";", 0)) {
            server.sql(statement.replace("`jobtally`", database));
        }
    }

    private StoredJob arrayTask(int id, String task) throws IOException {
        SimulatedJob job = new SimulatedJob(id, "n1");
        job.sluid = "s5K1KKYAYG5" + id;
        job.arrayJobId = "100";
        job.arrayTaskId = task;
        return job.store(files);
    }

    private StoredJob component(int id, int offset) throws IOException {
        SimulatedJob job = new SimulatedJob(id, "n1");
        job.hetJobId = "200";
        job.hetJobOffset = offset;
        return job.store(files);
    }

    private StoredJob endedDaysAgo(int days) throws IOException {
        return new SimulatedJob(days, "n1")
                .with(job -> job.end = Instant.now().minus(Duration.ofDays(days)))
                .store(files);
    }

    private String idsIn(String table) throws Exception {
        return server.sql("SELECT DISTINCT job_id FROM " + database + "." + table + " ORDER BY job_id");
    }

    private List<String> idsFound(String id) throws IOException {
        return Found.in(source(), id, Viewer.ALL).records.stream()
                .map(NodeRecord::jobId)
                .toList();
    }

    private WasteTable waste(WasteQuery.By by) throws IOException {
        return source().waste(new WasteQuery(by, null, 100), Viewer.ALL, Progress.NONE);
    }

    private ClickHouseSource source() {
        return new ClickHouseSource(server.settings(database));
    }

    private ClickHouseExport startExport() {
        ClickHouseExport export = new ClickHouseExport(server.settings(database), files);
        export.start();
        return export;
    }

    private void load(StoredJob... jobs) throws IOException {
        List<String> problems = new ArrayList<>();
        ClickHouseImport load = new ClickHouseImport(server.settings(database), totals -> {}, problems::add);
        for (StoredJob job : jobs) {
            load.add(job.record(), job::rows);
        }
        assertThat(load.finish().records())
                .as("records stored; problems: %s", problems)
                .isEqualTo(jobs.length);
    }
}
