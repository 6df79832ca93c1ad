package org.jobtally.store.archive;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.store.Progress;
import org.jobtally.store.Resource;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.WasteTally;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever happens to the index, the ranking is that of the records. */
class WasteIndexIT {
    private static final long ADA = 61_001;
    private static final long EVE = 61_002;
    private static final String FIXTURE = "agent/src/test/resources/org/jobtally/store/format-1/archive";

    @TempDir
    Path root;

    private ArchiveSettings settings;
    private ArchiveSource source;
    private Path index;

    @BeforeEach
    void fillAndIndex() throws IOException {
        Needs.root();
        Files.setAttribute(root, "unix:gid", 61_010);
        Files.setAttribute(root, "unix:mode", 03777);
        settings = new ArchiveSettings(root, root, null, Duration.ofDays(3650), false, null);
        source = new ArchiveSource(root);
        index = root.resolve(ADA + "/0.index");
        put(SampleJob.python("1").gpus(0.5, 0), ADA);
        put(SampleJob.python("2").idles(60).inArray("2", 7), ADA);
        put(SampleJob.python("3000").onNode(1, 2), ADA);
        put(SampleJob.python("3000").onNode(2, 2), ADA);
        put(SampleJob.python("41000").with("outcome", Outcome.OUT_OF_MEMORY), ADA);
        put(SampleJob.job("5").runs("R", 1, 1 << 20, 60, 1), EVE);
        assertThat(source.index(
                        null, Progress.NONE, problem -> assertThat(problem).isNull()))
                .isEqualTo(6);
    }

    @Test
    void anIndexedRecordIsNotOpened() throws IOException {
        assertRanksAsTheRecords();
        WasteTable before = waste(Viewer.ALL);
        garble("1");
        assertThat(waste(Viewer.ALL)).isEqualTo(before);

        source.index(null, Progress.NONE, problem -> {});
        assertThat(waste(Viewer.ALL).skippedRecords()).isOne();
    }

    @Test
    void editsDeletionsAndNewOrReleasedRecordsCountAtOnce() throws IOException {
        Files.delete(file("2"));
        Files.writeString(file("1"), Files.readString(file("1")).replace("python", "julia0"));
        Files.setLastModifiedTime(file("1"), FileTime.from(Instant.now().plusSeconds(1)));
        put(SampleJob.python("6"), ADA);
        Files.writeString(put(SampleJob.python("7"), ADA), "{");
        Path released = Files.createDirectories(root.resolve("1001/4"));
        Shell.run("cp", "-r", Checkout.ROOT.resolve(FIXTURE) + "/.", released).ok();
        Shell.run("chown", "-R", "1001", released.getParent()).ok();

        assertThat(waste(Viewer.ALL).rows()).map(WasteTable.Row::name).contains("julia0");
        assertThat(waste(new Viewer(1001, false)).jobs()).isOne();
        assertRanksAsTheRecords();
        source.index(null, Progress.NONE, problem -> {});
        assertRanksAsTheRecords();
    }

    @Test
    void aTornOrChangedIndexChangesNoAnswer() throws IOException {
        byte[] whole = Files.readAllBytes(index);
        WasteTable before = waste(Viewer.ALL);
        for (int at = 0; at < whole.length; at += 7) {
            byte[] changed = whole.clone();
            changed[at] ^= 0x40;
            Files.write(index, at % 2 == 0 ? changed : Arrays.copyOf(whole, at));
            assertThat(waste(Viewer.ALL)).isEqualTo(before);
        }
    }

    @Test
    void itIsTheOwnersFileAndShowsNobodyElseTheirJobs() throws IOException {
        assertThat(Files.readAttributes(index, "unix:uid,gid,mode"))
                .isEqualTo(Map.of("uid", (int) ADA, "gid", 61_010, "mode", 0100640));
        Path eves = Files.write(root.resolve(EVE + "/0.index"), Files.readAllBytes(index));
        assertThat(waste(new Viewer(EVE, false)).rows())
                .map(WasteTable.Row::name)
                .containsExactly("R");

        Path roots = Files.writeString(root.resolve("roots-file"), "kept");
        Files.delete(eves);
        Files.createSymbolicLink(eves, roots);
        Files.createSymbolicLink(root.resolve(EVE + "/0.index.part"), roots);
        assertRanksAsTheRecords();
        source.index(null, Progress.NONE, problem -> {});
        assertThat(roots).hasContent("kept");
        assertThat(Files.getAttribute(eves, "unix:uid", LinkOption.NOFOLLOW_LINKS))
                .isEqualTo((int) EVE);
    }

    @Test
    void nodesThatWriteAndIndexAtOnceLoseNothing() throws IOException {
        IntStream.range(100, 160).parallel().forEach(id -> {
            try {
                put(SampleJob.python(Integer.toString(id)), ADA);
                new ArchiveSource(root).index(null, Progress.NONE, problem -> {});
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        });
        assertThat(waste(Viewer.ALL).jobs()).isEqualTo(64);
        assertRanksAsTheRecords();
    }

    @Test
    void theDaysPruningAddsNewRecordsAndRemovesAnIndexOfNone() throws IOException {
        put(SampleJob.python("6"), ADA);
        Shell.run("rm", "-r", root.resolve(ADA + "/41")).ok();
        new ArchivePruner(settings, Instant::now).pruneIfFirstToday();

        garble("6");
        assertThat(waste(Viewer.ALL).jobs()).isEqualTo(5);
        assertThat(root.resolve(ADA + "/4.index")).doesNotExist();
    }

    private Path put(SampleJob job, long uid) throws IOException {
        NodeRecord record = job.ownedBy(uid, "user" + uid).record();
        new ArchiveWriter(settings).putEnded(record, null);
        return new RecordDirectory(root.resolve("" + uid), FileAccess.DIRECT)
                .path(RecordNames.stem(record) + RecordNames.RECORD);
    }

    private Path file(String id) {
        return root.resolve(ADA + "/0/" + RecordNames.stem(SampleJob.python(id).record()) + RecordNames.RECORD);
    }

    /** Keeps the size and the time, so that only a reader of the file can tell. */
    private void garble(String id) throws IOException {
        FileTime time = Files.getLastModifiedTime(file(id));
        Files.setLastModifiedTime(Files.write(file(id), new byte[(int) Files.size(file(id))]), time);
    }

    private WasteTable waste(Viewer viewer) throws IOException {
        return source.waste(new WasteQuery(WasteQuery.By.COMMAND, null, 100), viewer, Progress.NONE);
    }

    private void assertRanksAsTheRecords() throws IOException {
        for (Resource of : Resource.values()) {
            for (WasteQuery.By by : WasteQuery.By.values()) {
                WasteQuery query = new WasteQuery(by, of, SampleJob.START.plusSeconds(3000), null, null, 100);
                WasteTally records = new WasteTally(query, Viewer.ALL, Progress.NONE);
                source.scan(query.filter(), Viewer.ALL, records);
                assertThat(source.waste(query, Viewer.ALL, Progress.NONE)).isEqualTo(records.table());
            }
        }
    }
}
