package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.support.Json;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecorderTest {
    private static final String ADA = "echo ada:x:$0:100::/home/ada:/bin/sh";

    @TempDir
    Path state;

    @Test
    void aJobIsStoredWithItsRowsAndLeavesNothingRunning() throws Exception {
        try (RecordingNode node = node()) {
            TrackedJob job = node.start("7", "a");
            node.run(job, 3000);
            Shell.await(
                    "the owner's name",
                    () -> "ada".equals(job.snapshot(false).join().user()));
            List<ProcessRow> soFar = new ArrayList<>();
            node.recorder.rows(job, job.snapshot(false).join(), soFar::add);
            node.finish(job);

            NodeRecord record = node.awaitAnnounced().record();
            assertThat(record.processes()).isEqualTo(3000);
            assertThat(record.user()).isEqualTo("ada");
            assertThat(record.incompleteReasons()).isEmpty();
            assertThat(stored("7")).isEqualTo(record);
            assertThat(Found.rows(node.recorder.source(), record)).hasSize(3000).isEqualTo(soFar);
            node.recorder.leaveSummary(record, "summary", Json.toLine(record));
        }
        assertThat(state.resolve("running")).isEmptyDirectory();
        assertThat(state.resolve("summaries/7.txt")).hasContent("summary");
        assertThat(RecordFile.read(state.resolve("summaries/7.json"))).isEqualTo(stored("7"));
    }

    /** To the store, a clock that is far ahead looks just so. */
    @Test
    void nothingExpiresUntilTheNodeIsGivenAJob() throws Exception {
        Path old = Samples.store(state, Samples.record("1", "n1", 1001), 0).file();
        Files.setLastModifiedTime(old, FileTime.from(Instant.now().minus(Duration.ofDays(3650))));
        try (RecordingNode node = node()) {
            node.closeAbandoned();
            Shell.await("the first sweep", () -> node.recorder.counters().storeBytes() > 0 || !Files.exists(old));
            assertThat(old).exists();

            AtomicInteger id = new AtomicInteger(7);
            Shell.await("the old record to go", () -> {
                node.finish(node.start(Integer.toString(id.getAndIncrement()), "a"));
                return !Files.exists(old);
            });
        }
    }

    @Test
    void aCleanRestartLosesNothingAndMarksTheGap() throws Exception {
        Instant start = runAndStop(1200);
        try (RecordingNode node = node()) {
            TrackedJob job = node.start("7", "a");
            node.closeAbandoned();
            node.run(job, 5);
            node.finish(job);
        }
        NodeRecord record = stored("7");
        assertThat(record.start()).isEqualTo(start);
        assertThat(record.incompleteReasons()).singleElement().asString().contains("not listening");
        assertRowsAre(record, 1205);
    }

    @Test
    void aRequeueWhileTheAgentWasDownIsAnotherAttempt() throws Exception {
        runAndStop(4);
        try (RecordingNode node = node()) {
            TrackedJob job = node.start("7", "another cgroup");
            node.closeAbandoned();
            node.run(job, 1);
            node.finish(job);
        }
        assertThat(Found.in(new StoreSource(state), "7").records)
                .extracting(NodeRecord::processes, NodeRecord::complete)
                .containsExactlyInAnyOrder(tuple(4L, false), tuple(1L, true));
    }

    @ParameterizedTest
    @CsvSource({"boot, the job ended while the agent was not running", "next boot, the node restarted"})
    void aJobThatIsGoneIsClosedAsIncomplete(String bootId, String reason) throws Exception {
        runAndStop(4);
        try (RecordingNode node = new RecordingNode(state, bootId, ADA)) {
            node.closeAbandoned();
            assertThat(node.awaitAnnounced().record().state()).isEqualTo(State.ENDED);
        }
        assertThat(stored("7").incompleteReasons()).singleElement().asString().startsWith(reason);
        assertRowsAre(stored("7"), 4);
        assertThat(state.resolve("running")).isEmptyDirectory();
    }

    @Test
    void anIdAndCgroupOfAnEarlierBootAreNotResumed() throws Exception {
        Instant start = runAndStop(4);
        try (RecordingNode node = new RecordingNode(state, "next boot", ADA)) {
            assertThat(node.start("7", "a").start()).isAfter(start);
        }
    }

    @Test
    void tornFilesAreSetAsideAndTheRestIsUsed() throws Exception {
        runAndStop(4);
        Files.write(running(".rows"), new byte[] {'J', 'T', 'R', 1, 0}, StandardOpenOption.APPEND);
        Files.writeString(state.resolve("running/8,1.checkpoint.part"), "{\"format\":1,");
        Files.writeString(state.resolve("running/9,1.checkpoint"), "{\"format\":2}");
        try (RecordingNode node = node()) {
            node.closeAbandoned();
            assertThat(node.recorder.counters().damagedFiles()).isEqualTo(2);
        }
        assertRowsAre(stored("7"), 4);
        assertThat(state.resolve("damaged").toFile().list())
                .containsExactlyInAnyOrder("8,1.checkpoint.part", "9,1.checkpoint");
    }

    @Test
    void rowsThatVanishedAreCountedInTheRecord() throws Exception {
        runAndStop(4);
        Files.delete(running(".rows"));
        try (RecordingNode node = node()) {
            node.closeAbandoned();
        }
        assertThat(stored("7").incompleteReasons()).anyMatch(reason -> reason.startsWith("4 process rows"));
    }

    @Test
    void aFailedDiskStillGivesTheRecordAndGetsItLater() throws Exception {
        try (RecordingNode node = node()) {
            Files.delete(state.resolve("running"));
            TrackedJob job = node.start("7", "a");
            node.run(job, 4);
            StoredJob unsaved = node.finish(job);
            assertThat(unsaved.file()).isNull();
            assertThat(Found.in(node.recorder.source(), "7").only()).isEqualTo(unsaved.record());
            assertThat(node.recorder.counters().unsavedJobs()).isEqualTo(1);
            assertThat(node.announced).isEmpty();
            assertThatThrownBy(() -> Found.rows(node.recorder.source(), unsaved.record()))
                    .hasMessageContaining("still wait to be written");

            Files.createDirectory(state.resolve("running"));
            node.awaitAnnounced();
        }
        assertThat(stored("7").complete()).isTrue();
        assertRowsAre(stored("7"), 4);
    }

    @Test
    void aFullNodeOfSmallJobsThatEndAtOnceCanWaitForTheDisk() throws Exception {
        RecordingNode node = node();
        try {
            Files.delete(state.resolve("running"));
            node.finishAtOnce(IntStream.range(0, 2 * EndedJobs.FEW_JOBS)
                    .mapToObj(id -> node.start(Integer.toString(id), "a"))
                    .toList());
            assertThat(node.recorder.counters().droppedJobs()).isZero();
            assertThat(node.recorder.counters().unsavedJobs()).isEqualTo(2 * EndedJobs.FEW_JOBS);
        } finally {
            assertThatThrownBy(node::close).hasMessageStartingWith("1,024 ended jobs could not be written");
        }
    }

    @Test
    void aListenerThatDidNotTakeAJobGetsItAfterARestart() throws Exception {
        AtomicInteger refusals = new AtomicInteger();
        try (RecordingNode node = node()) {
            node.recorder.onStored(job -> {
                throw new IllegalStateException("refusal " + refusals.incrementAndGet());
            });
            TrackedJob job = node.start("7", "a");
            node.run(job, 4);
            node.finish(job);
            Shell.await("a second attempt", () -> refusals.get() >= 2);
            assertThat(node.announced).hasSize(1);
        }
        try (RecordingNode node = node()) {
            node.closeAbandoned();
            assertThat(node.awaitAnnounced().record()).isEqualTo(stored("7"));
        }
        assertThat(stored("7").complete()).isTrue();
        assertRowsAre(stored("7"), 4);
        assertThat(state.resolve("running")).isEmptyDirectory();
    }

    @Test
    void aHungUserDirectoryCostsOnlyTheName() throws Exception {
        Path gate = state.resolve("gate");
        Files.createFile(gate);
        try (RecordingNode node =
                new RecordingNode(state, "boot", "while [ -e '" + gate + "' ]; do sleep 0.1; done; " + ADA)) {
            NodeRecord record = node.finish(node.start("7", "a")).record();
            assertThat(record.uid()).isEqualTo(1001);
            assertThat(record.user()).isNull();
        }
    }

    @Test
    void aJobIsFoundWhileItsEndWaitsForTheOwnersName() throws Exception {
        Path gate = Files.createFile(state.resolve("gate"));
        try (RecordingNode node = new RecordingNode(state, "boot", "while [ -e '" + gate + "' ]; do sleep 0.1; done")) {
            TrackedJob job = node.start("7", "a");
            assertThat(Found.in(node.recorder.source(), "7").ids()).isEmpty();

            node.finishAsNewOwner(job);

            assertThat(Found.in(node.recorder.source(), "7").ids()).containsExactly("7");
        }
    }

    @Test
    void aJobThatCannotBeReadHoldsUpNoOthersCheckpoint() throws Exception {
        try (RecordingNode node = node()) {
            node.hangNextView.set(true);
            TrackedJob hung = node.start("6", "a");
            Shell.await("its checkpoint to hang", () -> !node.hangNextView.get());

            node.run(node.start("7", "b"), 4);

            Shell.await(
                    "the other's checkpoint",
                    () -> Stream.of(state.resolve("running").toFile().list())
                            .anyMatch(name -> name.matches("7,.*\\.checkpoint")));
            node.finish(hung);
            assertThat(node.awaitAnnounced().file()).exists();
        }
    }

    private RecordingNode node() throws IOException {
        return new RecordingNode(state, "boot", ADA);
    }

    private Instant runAndStop(int processes) throws IOException {
        try (RecordingNode node = node()) {
            TrackedJob job = node.start("7", "a");
            node.run(job, processes);
            return job.start();
        }
    }

    private Path running(String suffix) throws IOException {
        try (Stream<Path> files = Files.list(state.resolve("running"))) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .findAny()
                    .orElseThrow();
        }
    }

    private NodeRecord stored(String id) throws IOException {
        return Found.in(new StoreSource(state), id).only();
    }

    private void assertRowsAre(NodeRecord record, long processes) throws IOException {
        assertThat(record.processes()).isEqualTo(processes);
        assertThat(Found.rows(new StoreSource(state), record).stream().map(ProcessRow::seq))
                .containsExactlyElementsOf(
                        LongStream.range(0, processes).boxed().toList());
    }
}
