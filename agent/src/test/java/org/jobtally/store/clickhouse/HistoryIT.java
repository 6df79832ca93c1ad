package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Agent;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code jobs}, {@code advise} and {@code waste} through the launcher, as users and from each kind of source. */
@Tag("servers")
class HistoryIT {
    private static final long ADA = 61_001;
    private static final long EVE = 61_002;

    @TempDir
    Path directory;

    @TempDir
    Path program;

    private final Map<Long, List<Object>> launchers = new HashMap<>();
    private Path archive;

    @BeforeEach
    void openToUsers() throws IOException {
        Needs.root();
        Files.setAttribute(directory, "unix:mode", 0755);
        archive = directory.resolve("archive");
    }

    @Test
    void theAgentTheArchiveAndTheServerAgreeAndShowAUserOnlyTheirOwn() throws Exception {
        try (TestServer server = TestServer.debian(Files.createDirectory(directory.resolve("server")));
                Agent node = Agent.start()) {
            store(node.stateDir());
            String site = server.config(server.url(), "same");
            as(0, "import --state-dir " + node.stateDir() + " --config " + config(site))
                    .ok();
            as(0, "index --archive-dir " + archive).ok();
            try (Agent login = Agent.configured("collect = false\n" + site)) {
                Map<String, String> expected = Map.of(
                        "jobs --format csv", "4,0,ada61001,align_4,align,",
                        "advise --format json", "\"runs\": 5",
                        "waste --of gpu --format json", "\"wasted_gpu_seconds\": 1800.0",
                        "waste --of cpu --by job --format csv", "job,9,ada61001,1,0,14400,28800,4");
                expected.forEach((command, part) -> assertThat(as(ADA, command + " --archive-dir " + archive)
                                .ok()
                                .out())
                        .as(command)
                        .contains(part)
                        .doesNotContain("secret")
                        .isEqualTo(as(ADA, command + " --socket " + node.socket())
                                .ok()
                                .out())
                        .isEqualTo(as(ADA, command + " --socket " + login.socket())
                                .ok()
                                .out()));
                for (String source : List.of(
                        "--archive-dir " + archive, "--socket " + node.socket(), "--socket " + login.socket())) {
                    assertThat(as(ADA, "jobs --user " + EVE + " " + source).ok().out())
                            .startsWith("No jobs of 61002 that you may see");
                }
                assertThat(as(0, "jobs --user " + EVE + " --socket " + login.socket())
                                .ok()
                                .out())
                        .contains("secret");
            }
        }
    }

    @Test
    void aNodeThatMayOnlyInsertGivesItsOwnJobsAndSaysWhereToAsk() throws Exception {
        try (TestServer server = TestServer.current(directory.resolve("server"))) {
            Schema.ensure(server.settings("jobtally"), new Connection(server.settings("jobtally")));
            server.restartWith(List.of("GRANT INSERT ON jobtally.*"));
            String site = server.config(server.url(), "jobtally");
            try (Agent node = Agent.configured(site, "--node", "n1")) {
                store(node.stateDir());
                Path config =
                        config("socket = '" + node.socket() + "'\nstate_dir = '" + node.stateDir() + "'\n" + site);
                for (String command : List.of("jobs", "advise", "waste --user " + ADA)) {
                    Shell.Result result =
                            as(ADA, command + " --config " + config).ok();
                    assertThat(result.out()).contains("align").doesNotContain("secret");
                    assertThat(result.err()).contains("ask on a login node", "from node n1 alone");
                }
            }
        }
    }

    @Test
    void aRunningJobIsListedAndAStoppedAgentIsNotTakenForNoJob() throws Exception {
        try (HandMadeJobs jobs = new HandMadeJobs();
                Agent node = Agent.start("--cgroup-root", jobs.root())) {
            String places = "socket = '" + node.socket() + "'\nstate_dir = '" + node.stateDir() + "'\n";
            Path withArchive = config(places + "archive_dir = '" + Files.createDirectory(archive) + "'\n");
            jobs.start(7, (int) ADA, Sizes.GIB, "read");
            Shell.await(
                    "the job",
                    () -> as(ADA, "jobs --config " + withArchive).out().matches("(?s).*\\n7\\*? .* running .*"));
            assertThat(as(EVE, "jobs --user " + ADA + " --config " + withArchive)
                            .ok()
                            .out())
                    .startsWith("No jobs");

            node.stop();
            Path alone = config(places);
            for (String command : List.of("report 7", "processes 7", "tasks 7", "jobs", "advise", "waste")) {
                boolean archiveSuffices = command.equals("advise") || command.equals("waste");
                Shell.Result result = as(ADA, command + " --config " + (archiveSuffices ? alone : withArchive));
                assertThat(result.status()).as(command).isOne();
                assertThat(result.err()).contains("not running").doesNotContain("of yours");
            }
        }
    }

    private void store(Path stateDir) throws IOException {
        List<SampleJob> jobs = new ArrayList<>();
        for (int i = 1; i <= 4; i++) {
            jobs.add(SampleJob.python("" + i).with(Fact.NAME, "align_" + i).startsAfter(i));
        }
        jobs.get(0).gpus(0.5);
        jobs.add(SampleJob.python("9").with(Fact.NAME, "align").onNode(1, 2));
        jobs.add(SampleJob.python("9").with(Fact.NAME, "align").onNode(2, 2));
        jobs.forEach(job -> job.ownedBy(ADA, "ada61001"));
        jobs.add(SampleJob.job("5")
                .runs("secret", 1, 1, 60, 1)
                .with(Fact.NAME, "secret")
                .ownedBy(EVE, "eve61002"));
        for (SampleJob job : jobs) {
            NodeRecord record = job.record();
            Path own = archive.resolve("" + record.uid());
            for (Path place : List.of(stateDir.resolve("jobs"), own)) {
                Path bucket = Files.createDirectories(place.resolve("0"));
                Files.write(bucket.resolve(RecordNames.stem(record) + RecordNames.RECORD), Json.toLine(record));
            }
            Shell.run("chown", "-R", record.uid(), own).ok();
        }
    }

    private Path config(String toml) throws IOException {
        Path file = Files.writeString(Files.createTempFile(directory, "site", ".toml"), toml);
        return Files.setAttribute(file, "unix:mode", 0644);
    }

    private Shell.Result as(long uid, String command) {
        List<Object> launcher = launchers.computeIfAbsent(uid, user -> Run.asUser(user, program));
        return Shell.run(Stream.concat(launcher.stream(), Stream.of(command.split(" ", -1)))
                .toArray());
    }
}
