package org.jobtally.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.server.metrics.BareJob.GIB;
import static org.jobtally.server.metrics.BareJob.START;
import static org.jobtally.server.metrics.BareJob.command;
import static org.jobtally.server.metrics.BareJob.details;
import static org.jobtally.server.metrics.BareJob.ended;
import static org.jobtally.server.metrics.BareJob.running;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Usage;
import org.jobtally.store.Viewer;
import org.jobtally.support.config.Config;
import org.jobtally.testing.Copies;
import org.jobtally.testing.Scrape;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SeriesTest {
    private static final String NODE_CPU = "jobtally_node_command_cpu_seconds_total";

    private final AtomicLong nanos = new AtomicLong();
    private Viewer viewer = Viewer.ALL;
    private SeriesTable table;
    private Exposition exposition;

    @BeforeEach
    void defaults() {
        configure("");
    }

    @Test
    void aScrapeIsTheGoldenOne() throws IOException {
        exposition = new Exposition(
                table,
                true,
                List.of(
                        new Health("jobtally_records_lost_total", "Lost.", () -> 3),
                        new Health("jobtally_spool_bytes", "Spooled.", () -> 5)));
        table.update(new JobSample(ended("4210", command("python", 1, 2, GIB)), 0L, 0L));
        Scrape scrape = scrape(running("4211", command("python", 3, 7.5, 7 * GIB), command("bash", 2, 0.25, 0)));
        try (InputStream golden = getClass().getResourceAsStream("scrape.prom")) {
            assertThat(scrape.text()).isEqualTo(new String(golden.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    @Test
    void whatIsUnknownHasNoSeries() throws IOException {
        NodeRecord job = running("1").withUsage(Usage.UNKNOWN.with(Figure.PEAK_FINAL, false));
        table.update(new JobSample(job, null, null));
        assertThat(scrape().text()).contains("jobtally_job_info").doesNotContain("job_memory", "job_cpu", "NaN");
    }

    @Test
    void aWholeNodeIsNotBlamedAndARunIsNotShown() throws IOException {
        Scrape scrape = scrape(
                running("1", command("R", 0, 1, GIB)).withDetails(details("slurm", "lab", true)),
                running("run-2", command("R", 0, 1, GIB)).withDetails(details(JobDetails.RUN, "lab", false)));
        assertThat(scrape.text()).doesNotContain("job_memory_wasted", "command_wasted_bytes", "run-2");
        assertThat(scrape.sum("jobtally_node_command_wasted_byte_seconds_total"))
                .isZero();
        assertThat(scrape.sum(NODE_CPU)).isEqualTo(1);
    }

    @Test
    void userNamesCanBeSwitchedOff() throws IOException {
        configure("metrics.user_names = false");
        assertThat(scrape(running("1")).text()).contains("account=\"lab\"").doesNotContain("ada", "user=");
    }

    @Test
    void namesThatCleanToOneLabelMerge() throws IOException {
        Scrape scrape = scrape(running(
                "1",
                command("a\n", 1, 1, GIB),
                command("a\\x0a", 2, 2, 3 * GIB),
                command("other", 1, 4, 0),
                command("", 1, 8, 0)));
        assertThat(scrape.value("jobtally_command_cpu_seconds_total{command=\"a\\\\x0a\",jobid=\"1\"}"))
                .isEqualTo(3);
        assertThat(scrape.value("jobtally_command_wasted_bytes{command=\"a\\\\x0a\",jobid=\"1\"}"))
                .isEqualTo(2.0 * GIB);
        assertThat(scrape.value("jobtally_command_cpu_seconds_total{command=\"other\",jobid=\"1\"}"))
                .isEqualTo(12);
    }

    @Test
    void aBriefSetUpTakesNoLabelAndCommandsPastTheCapAreOther() throws IOException {
        configure("metrics.commands_per_job = 2");
        CommandUse bash = command("bash", 1, 0.5, GIB / 100);
        CommandUse lua = command("lua", 9, 0.25, 0, 0.5);
        CommandUse python = command("python", 0, 60, GIB);
        scrape(running("1", bash, lua));
        scrape(running("1", bash, lua, python));
        Scrape scrape = scrape(ended("1", command("R", 1, 600, GIB), bash, lua, python));
        assertThat(scrape.value("jobtally_command_cpu_seconds_total{command=\"python\",jobid=\"1\"}"))
                .isEqualTo(60);
        assertThat(scrape.value("jobtally_command_exits_total{command=\"other\",jobid=\"1\"}"))
                .isEqualTo(10);
        assertThat(scrape.sum("jobtally_command_cpu_seconds_total")).isEqualTo(660.75);
    }

    @Test
    void aUserSeesTheirOwnJobsAndTheNodesSumUnderNoName() throws IOException {
        configure("metrics.max_jobs = 2");
        NodeRecord[] jobs = {
            running("11", command("R", 0, 1, GIB)),
            running("22", 1002, command("secret", 0, 2, GIB)),
            running("33", 1002, command("secret", 0, 4, GIB))
        };
        viewer = new Viewer(1001, false);
        Scrape own = scrape(jobs);
        assertThat(own.text())
                .contains("command=\"R\",jobid=\"11\"")
                .doesNotContain("\"22\"", "secret", "jobid=\"other\"");
        assertThat(own.value(NODE_CPU + "{command=\"other\"}")).isEqualTo(7);

        viewer = Viewer.ALL;
        assertThat(scrape().text()).contains("jobid=\"22\"", "jobid=\"other\"", NODE_CPU + "{command=\"secret\"}");
    }

    @Test
    void aProcessThatChangesItsNameLeavesNoStaleSeries() throws IOException {
        scrape(running("1", command("env", 0, 1, GIB)));
        Scrape scrape = scrape(running("1", command("python", 0, 2, GIB)));
        assertThat(scrape.sum("jobtally_command_wasted_bytes")).isEqualTo(GIB);
        assertThat(scrape.sum("jobtally_command_cpu_seconds_total")).isEqualTo(2);
    }

    @Test
    void noCounterFallsWhileFiguresDipAndCommandsComeAndGo() throws IOException {
        configure("[metrics]\ncommands_per_job = 2\nnode_commands = 4");
        Random random = new Random(1);
        double[] cpu = new double[8];
        long[] exits = new long[cpu.length];
        Map<String, String> everSeen = new HashMap<>();
        for (int round = 0; round < 300; round++) {
            int busy = random.nextInt(cpu.length);
            cpu[busy] += Math.pow(1.05, round);
            exits[busy] += random.nextInt(100);
            CommandUse[] commands = IntStream.range(0, cpu.length)
                    .filter(i -> cpu[i] > 0 && random.nextInt(4) > 0)
                    .mapToObj(i ->
                            command("c" + i, exits[i], cpu[i] * (0.9 + random.nextDouble() / 10), random.nextInt(1000)))
                    .toArray(CommandUse[]::new);
            Scrape scrape = scrape(running("1", commands));
            scrape.assertNoCounterFellSince(new Scrape(String.join("\n", everSeen.values())));
            scrape.series().forEach((name, value) -> everSeen.put(name, name + " " + value));
        }
        assertThat(everSeen.keySet().stream().filter(name -> name.startsWith("jobtally_command_exits_total")))
                .hasSize(3);
    }

    @Test
    void revisedWasteIsExactOnceTheTrueSumPassesIt() throws IOException {
        String waste = "jobtally_node_command_wasted_byte_seconds_total{command=\"R\"}";
        scrape(running("1", command("R", 0, 1, 100)));
        assertThat(scrape(ended("1", command("R", 0, 1, 10))).value(waste)).isEqualTo(1000);
        assertThat(scrape(ended("2", command("R", 0, 1, 200))).value(waste)).isEqualTo(2100);
    }

    @Test
    void anEndedJobStaysAWhileAndItsTotalsForGood() throws IOException {
        scrape(running("1", command("R", 0, 1, 0)));
        scrape(ended("1", command("R", 1, 5, 0)));
        nanos.addAndGet(TimeUnit.SECONDS.toNanos(119));
        Scrape late = scrape(running("1", command("R", 0, 2, 0)), ended("1", command("R", 1, 5, 0)));
        assertThat(late.value("jobtally_job_cpu_seconds_total{jobid=\"1\"}")).isEqualTo(5);
        assertThat(late.value("jobtally_job_running{jobid=\"1\"}")).isZero();
        nanos.addAndGet(TimeUnit.SECONDS.toNanos(2));
        assertThat(scrape().text()).doesNotContain("jobid");
        assertThat(scrape().value(NODE_CPU + "{command=\"R\"}")).isEqualTo(5);
    }

    @Test
    void aRequeuedJobShowsItsNewAttemptAndTheNodeCountsBoth() throws IOException {
        Scrape scrape = scrape(
                ended("1", command("R", 1, 5, 0)),
                Copies.with(running("1", command("R", 0, 1, 0)), "start", START.plusSeconds(60)));
        assertThat(scrape.value("jobtally_job_cpu_seconds_total{jobid=\"1\"}")).isEqualTo(1);
        assertThat(scrape.sum(NODE_CPU)).isEqualTo(6);
    }

    @Test
    void aRestartDoesNotCountARunningJobsPastAgain() throws IOException {
        Instant earlier = START.minusSeconds(3600);
        scrape(Copies.with(running("1", command("R", 0, 3000, 0)), "start", earlier));
        Scrape scrape = scrape(Copies.with(running("1", command("R", 0, 3015, 0)), "start", earlier));
        assertThat(scrape.value("jobtally_job_cpu_seconds_total{jobid=\"1\"}")).isEqualTo(3015);
        assertThat(scrape.sum(NODE_CPU)).isEqualTo(15);
    }

    @Test
    void runningJobsPastTheCapAddUpAsOther() throws IOException {
        configure("metrics.max_jobs = 1");
        Scrape scrape = scrape(
                ended("0"),
                running("1", command("R", 0, 1, 0)),
                running("2", command("R", 0, 2, 0)),
                running("3", command("R", 0, 4, 0)));
        assertThat(scrape.text()).doesNotContain("jobid=\"0\"", "jobid=\"2\"");
        assertThat(scrape.value("jobtally_job_running{jobid=\"other\"}")).isEqualTo(2);
        assertThat(scrape.value("jobtally_job_memory_requested_bytes{jobid=\"other\"}"))
                .isEqualTo(16.0 * GIB);
        assertThat(scrape(ended("3", command("R", 1, 5, 0))).value("jobtally_job_cpu_seconds_total{jobid=\"other\"}"))
                .isEqualTo(7);
    }

    @Test
    void tenThousandJobsWithFiftyThousandNamesStayWithinTheCaps() throws IOException {
        for (int job = 0; job < 10_000; job++) {
            int first = job * 5;
            CommandUse[] commands = IntStream.range(first, first + 5)
                    .mapToObj(name -> command("c" + name, 1, 1, GIB))
                    .toArray(CommandUse[]::new);
            table.update(new JobSample(ended("" + job, commands), 0L, 0L));
        }
        Scrape full = scrape();
        assertThat(full.series()).hasSizeBetween(1024 * 30, 1024 * 34 + 7 + 2 * 51);
        assertThat(table.heldJobs()).isLessThanOrEqualTo(1025);
        assertThat(full.sum(NODE_CPU)).isEqualTo(50_000);
        assertThat(full.value(NODE_CPU + "{command=\"other\"}")).isEqualTo(49_950);

        nanos.addAndGet(TimeUnit.HOURS.toNanos(2));
        assertThat(scrape().series()).hasSizeLessThanOrEqualTo(2 + 2 * 51);
        assertThat(table.heldJobs()).isZero();
        assertThat(scrape(running("new", command("fresh", 0, 1, 0))).value(NODE_CPU + "{command=\"fresh\"}"))
                .isEqualTo(1);
    }

    private void configure(String toml) {
        Config config = Config.parse(toml).checked(MetricsKeys.KEYS);
        table = new SeriesTable(config, START, nanos::get);
        exposition = new Exposition(table, config.get(MetricsKeys.USER_NAMES), List.of());
    }

    private Scrape scrape(NodeRecord... jobs) throws IOException {
        for (NodeRecord job : jobs) {
            table.update(new JobSample(job, GIB / 4, 2 * GIB));
        }
        table.expire();
        return new Scrape(new String(exposition.render(viewer), StandardCharsets.UTF_8));
    }
}
