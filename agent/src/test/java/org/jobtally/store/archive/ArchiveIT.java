package org.jobtally.store.archive;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.Found;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.Samples;
import org.jobtally.support.Json;
import org.jobtally.testing.Copies;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real uids on a real file system. The faults that need an agent's own process are in {@code DiskFaultsIT}. */
class ArchiveIT {
    private static final long ADA = 61001;
    private static final long EVE = 61002;
    private static final int ADMINS = 61010;

    @TempDir
    Path directory;

    private Path state;
    private Path root;
    private ArchiveSource source;

    @BeforeEach
    void makeArchive() throws IOException {
        Needs.root();
        Files.setAttribute(directory, "unix:mode", 0755);
        state = Files.createDirectory(directory.resolve("state"));
        root = Files.createDirectory(directory.resolve("archive"));
        Files.setAttribute(root, "unix:gid", ADMINS);
        Files.setAttribute(root, "unix:mode", 03777);
        source = new ArchiveSource(root);
    }

    @ParameterizedTest
    @ValueSource(ints = {03777, 02755})
    void onlyTheOwnerAndTheAdminsCanReadARecord(int mode) throws Exception {
        Files.setAttribute(root, "unix:mode", mode);
        NodeRecord record = Samples.task(Samples.record("2103", "n1", ADA), "100", 3);
        publish(record);

        assertThat(Found.in(source, "100_3").only()).isEqualTo(record);
        assertThat(Found.rows(source, record)).hasSize(3);
        assertThat(Found.in(source, "2103", new Viewer(ADA, false)).only()).isEqualTo(record);
        assertThat(Found.in(source, "2103", new Viewer(EVE, false)).records).isEmpty();
        for (String suffix : List.of(RecordNames.RECORD, RecordNames.ROWS)) {
            Path file = archived(record, suffix);
            assertThat(as(ADA, ADA, "cat", file).status()).isZero();
            assertThat(as(EVE, ADMINS, "cat", file).status()).isZero();
            assertThat(as(EVE, EVE, "cat", file).status()).isNotZero();
            assertThat(as(EVE, 65_534, "cat", file).status()).isNotZero();
        }
    }

    @Test
    void theFirstAgentMakesTheArchiveButALostOneIsNotMadeAgain() throws Exception {
        Files.delete(root);
        publish(Samples.record("1", "n1", ADA));
        assertThat((Integer) Files.getAttribute(root, "unix:mode") & 07777).isEqualTo(02755);

        Path unmounted = Files.move(root, directory.resolve("unmounted"));
        try (Archive archive = Archive.start(settings(null))) {
            archive.add(Samples.store(state, Samples.record("2", "n1", ADA), 3));
            Shell.await("a failure", () -> archive.counters().failures() > 0);
        }
        assertThat(root).doesNotExist();

        Files.move(unmounted, root);
        try (Archive restarted = Archive.start(settings(null))) {
            Shell.await("the copy", () -> restarted.counters().waiting() == 0);
        }
        assertThat(Found.all(source).ids()).containsExactly("1", "2");
    }

    @Test
    void noLinkOrPipeInAUsersDirectoryIsFollowed() throws Exception {
        publish(Samples.record("1", "n1", EVE));
        Path secret = Files.writeString(directory.resolve("secret"), "untouched");
        Path elsewhere = Files.createDirectory(directory.resolve("elsewhere"));
        NodeRecord replaced = Samples.record("2", "n1", EVE);
        as(EVE, EVE, "ln", "-s", secret, archived(replaced, ".json")).ok();
        as(EVE, EVE, "ln", "-s", secret, archived(replaced, ".json.part")).ok();
        as(EVE, EVE, "mkfifo", archived(replaced, ".rows.part"), root.resolve(EVE + "/6"))
                .ok();
        as(EVE, EVE, "mkfifo", root.resolve(EVE + "/0/3,hpc,n1,1.json")).ok();
        as(EVE, EVE, "ln", "-s", elsewhere, root.resolve(EVE + "/5")).ok();
        assertThat(Found.all(source).problems).hasSize(2).allMatch(line -> line.endsWith("not a regular file"));
        assertThat(Found.in(source, "6000").records).isEmpty();

        publish(replaced);
        try (Archive archive = Archive.start(settings(null))) {
            archive.add(Samples.store(state, Samples.record("5000", "n1", EVE), 3));
            archive.add(Samples.store(state, Samples.record("5001", "n1", ADA), 3));
            Shell.await(
                    "one copy and one refusal",
                    () -> archive.counters().published() == 1
                            && archive.counters().failures() > 0);
            assertThat(archive.counters().waiting()).isEqualTo(1);
            assertThat(elsewhere).isEmptyDirectory();

            Files.delete(root.resolve(EVE + "/5"));
            Shell.await("the retry", () -> archive.counters().waiting() == 0);
        }
        assertThat(secret).hasContent("untouched");
        assertThat(Found.all(source).ids()).containsExactly("1", "2", "5000", "5001");
    }

    @Test
    void aNameThatAnotherUserTookCostsNoRecord() throws Exception {
        NodeRecord forged = Samples.record("1", "n1", ADA);
        as(EVE, EVE, "mkdir", "-m", "777", root.resolve(Long.toString(ADA)), root.resolve(ADA + "/0"))
                .ok();
        plant(archived(forged, RecordNames.RECORD), forged);
        assertThat(Found.all(source).problems)
                .singleElement()
                .asString()
                .contains("not a directory that uid 61001 owns");
        as(EVE, EVE, "mkfifo", root.resolve(ADA + ".0")).ok();
        NodeRecord real = Samples.record("2", "n1", ADA);

        publish(real);
        publish(Samples.record("3", "n1", ADA));

        assertThat(root.resolve(ADA + "/0").toFile().list()).hasSize(1);
        assertThat(root.toFile().list((parent, name) -> name.startsWith(ADA + ".")))
                .hasSize(2);
        assertThat(Found.in(source, "2", new Viewer(ADA, false)).only()).isEqualTo(real);

        as(EVE, EVE, "rm", "-r", root.resolve(Long.toString(ADA))).ok();
        publish(Samples.record("4", "n1", ADA));

        assertThat(Found.all(source).ids()).containsExactly("2", "3", "4");
        assertThat(Found.all(source).problems).isEmpty();
        assertThat(Found.rows(source, real)).hasSize(3);
    }

    @Test
    void aPipeSwappedInDuringAReadHoldsUpNoReader() throws Exception {
        NodeRecord eves = Samples.record("1", "n1", EVE);
        publish(eves);
        publish(Samples.record("2", "n1", ADA));
        Path file = archived(eves, RecordNames.RECORD);
        Path sound = Files.createLink(directory.resolve("sound"), file);
        Path pipe = directory.resolve("pipe");
        Shell.run("mkfifo", pipe).ok();
        CompletableFuture<Void> reads = CompletableFuture.runAsync(() -> {
            for (int read = 0; read < 500; read++) {
                assertThatCode(() -> assertThat(Found.all(source).ids()).contains("2"))
                        .doesNotThrowAnyException();
            }
        });

        long end = System.nanoTime() + Shell.TIMEOUT.toNanos();
        for (int swap = 0; !reads.isDone() && System.nanoTime() < end; swap++) {
            Path link = Files.createLink(directory.resolve("link"), swap % 2 == 0 ? pipe : sound);
            Files.move(link, file, StandardCopyOption.ATOMIC_MOVE);
            LockSupport.parkNanos(1000);
        }

        assertThat(reads).isCompleted();
    }

    @Test
    void aPlantedRecordPassesForNoOtherUsers() throws Exception {
        publish(Samples.record("1", "n1", EVE));
        NodeRecord otherUid = Samples.record("2", "n1", ADA);
        plant(archived(Copies.with(otherUid, "uid", EVE), RecordNames.RECORD), otherUid);
        NodeRecord otherName = Copies.with(Samples.record("3", "n1", EVE), "user", "root");
        plant(archived(otherName, RecordNames.RECORD), otherName);

        Found found = Found.in(source, "2");
        assertThat(found.records).isEmpty();
        assertThat(found.problems).singleElement().asString().contains("claims to be a job of uid 61001");
        assertThat(Found.in(source, "3").only().user()).isNull();
    }

    @Test
    void aLinkSwappedInAfterARecordWasReadGivesNoRowsOfAnother() throws Exception {
        NodeRecord adas = Samples.record("1", "n1", ADA);
        publish(adas);
        new ArchiveWriter(settings(null)).putEnded(Copies.with(adas, "uid", EVE), null);
        NodeRecord eves = Found.in(source, "1", new Viewer(EVE, false)).only();
        Path bucket = root.resolve(EVE + "/0");
        as(EVE, EVE, "rm", "-r", bucket).ok();
        as(EVE, EVE, "ln", "-s", root.resolve(ADA + "/0"), bucket).ok();

        assertThatThrownBy(() -> Found.rows(source, eves)).isInstanceOf(IOException.class);
    }

    @Test
    void aSluidFindsItsJob() throws Exception {
        NodeRecord plain = Samples.record("7", "n1", ADA);
        NodeRecord record = plain.withDetails(plain.details().with(Fact.SLUID, "s5K1KKYAYG5D00"));
        publish(record);

        assertThat(Found.in(source, "s5K1KKYAYG5D00.0").only()).isEqualTo(record);
    }

    @Test
    void aHugeRecordIsSkippedUnparsed() throws Exception {
        publish(Samples.record("1", "n1", EVE));

        NodeRecord huge = Copies.with(
                Samples.record("2", "n1", EVE), "incompleteReasons", nCopies(UserDirectory.MAX_FILE_BYTES / 3, ""));

        plant(archived(huge, RecordNames.RECORD), huge);

        Found found = Found.all(source);
        assertThat(found.ids()).containsExactly("1");
        assertThat(found.problems).singleElement().asString().endsWith("larger than 2 MiB");
    }

    @Test
    void aRunningJobIsShownUntilItsFinalRecordComes() throws Exception {
        NodeRecord ended = Samples.record("7", "n1", ADA);
        NodeRecord running = Copies.with(Copies.with(ended, "state", State.RUNNING), "end", null);
        TaskRow task = new TaskRow(
                TaskRow.Level.TASK,
                "7",
                "n1",
                "0",
                0,
                9,
                "python",
                new TaskRow.Use(1, 2, 3, 4, 5, 6L),
                Samples.START,
                new TaskRow.Load(8L, 0.25, 1.0),
                new TaskRow.Names("fit", null, "python"));
        try (Archive archive = Archive.start(settings(Duration.ofMinutes(5)))) {
            LiveJob live = new LiveJob(LiveJob.FORMAT, running, List.of(task));
            assertThat(archive.putRunning(live).join()).isTrue();
            List<TaskRow> tasks = new ArrayList<>();
            source.tasks(JobId.parse("7"), Viewer.ALL, tasks::add);
            source.tasks(null, new Viewer(ADA, false), tasks::add);
            source.tasks(null, new Viewer(EVE, false), tasks::add);
            assertThat(tasks).containsExactly(task, task);
            assertThat(Found.in(source, "7").only()).isEqualTo(running);

            archive.add(Samples.store(state, ended, 3));
            Shell.await("the copy", () -> archive.counters().waiting() == 0);
            assertThat(archived(ended, RecordNames.LIVE)).doesNotExist();
            archive.putRunning(live).join();
            assertThat(Found.in(source, "7").only()).isEqualTo(ended);
        }
    }

    @Test
    void oneNodeADayRemovesWhatIsOldWhateverNamesUsersTake() throws Exception {
        long today = LocalDate.now(ZoneOffset.UTC).toEpochDay();
        as(EVE, EVE, "touch", root.resolve(".pruned-" + today)).ok();
        ArchiveWriter writer = new ArchiveWriter(settings(null));
        Instant longAgo = Instant.now().minus(Duration.ofDays(400));
        NodeRecord old = Samples.task(Copies.with(Samples.record("1001", "n1", ADA), "start", longAgo), "1000", 1);
        NodeRecord longRunning = Copies.with(Samples.record("2", "n1", EVE), "start", longAgo);
        writer.putEnded(old, null);
        writer.putEnded(longRunning, null);
        age(root.resolve(ADA + "/1"), longAgo);

        new ArchivePruner(settings(null), Instant::now).pruneIfFirstToday();
        assertThat(Found.all(source).ids()).containsExactly("2");
        assertThat(root.resolve(Long.toString(ADA))).isEmptyDirectory();
    }

    /** To the archive, a node that boots with its clock far ahead looks just so. */
    @Test
    void nothingIsRemovedUntilTheNodeGetsANewJob() throws Exception {
        Instant longAgo = Instant.now().minus(Duration.ofDays(400));
        new ArchiveWriter(settings(null)).putEnded(Copies.with(Samples.record("1", "n1", ADA), "start", longAgo), null);
        age(root.resolve(ADA + "/0"), longAgo);

        publish(Copies.with(Samples.record("2", "n1", EVE), "start", longAgo));
        assertThat(Found.all(source).ids()).containsExactlyInAnyOrder("1", "2");

        try (Archive archive = Archive.start(settings(null))) {
            archive.add(Samples.store(state, Copies.with(Samples.record("3", "n1", EVE), "start", Instant.now()), 3));
            Shell.await("the old record to go", () -> !Files.exists(root.resolve(ADA + "/0")));
        }
    }

    @Test
    void aSecondNodeLeavesTheDaysPruningToTheFirst() throws Exception {
        Instant now = Instant.now();
        Instant longAgo = now.minus(Duration.ofDays(400));
        new ArchivePruner(settings(null), () -> now).pruneIfFirstToday();
        new ArchiveWriter(settings(null)).putEnded(Copies.with(Samples.record("1", "n1", ADA), "start", longAgo), null);
        age(root.resolve(ADA + "/0"), longAgo);

        new ArchivePruner(settings(null), () -> now).pruneIfFirstToday();
        assertThat(Found.all(source).ids()).containsExactly("1");
    }

    private ArchiveSettings settings(@Nullable Duration runningInterval) {
        return new ArchiveSettings(root, state, Integer.toString(ADMINS), Duration.ofDays(365), true, runningInterval);
    }

    private void publish(NodeRecord record) throws Exception {
        try (Archive archive = Archive.start(settings(null))) {
            archive.add(Samples.store(state, record, 3));
            Shell.await("the copy", () -> archive.counters().published() == 1);
        }
    }

    private Path archived(NodeRecord record, String suffix) {
        return new RecordDirectory(root.resolve("" + UserDirectory.uidOf(record)), FileAccess.DIRECT)
                .path(RecordNames.stem(record) + suffix);
    }

    private static void plant(Path file, NodeRecord record) throws IOException {
        Files.setAttribute(Files.write(file, Json.toLine(record)), "unix:uid", (int) EVE);
    }

    private static void age(Path bucket, Instant modified) throws IOException {
        DiskFiles.list(bucket, name -> Files.setLastModifiedTime(bucket.resolve(name), FileTime.from(modified)));
    }

    private static Shell.Result as(long uid, long gid, Object... command) {
        return Shell.run(Stream.concat(
                        Stream.of("setpriv", "--reuid", uid, "--regid", gid, "--clear-groups"), Stream.of(command))
                .toArray());
    }
}
