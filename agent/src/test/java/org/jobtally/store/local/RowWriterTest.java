package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessRow;
import org.jobtally.support.WorkerPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowWriterTest {
    private static final NodeRecord JOB = Samples.record("1", "n1", 1001);

    @TempDir
    Path directory;

    private final RowBacklog backlog = new RowBacklog(new WorkerPool("test", 1, 8192));
    private final List<ProcessRow> written = new ArrayList<>();
    private final Random random = new Random(7);

    @Test
    void everyFigureComesBackAndARowTakesUnderFortyBytes() throws IOException {
        RowWriter writer = new RowWriter(file());
        add(writer, 20_000);
        assertThat(writer.flush().join()).isZero();
        assertThat(read()).isEqualTo(written);
        assertThat(Files.size(file()) / 20_000.0).isLessThan(40);
    }

    @Test
    void extremeFiguresAndOddNamesComeBack() throws IOException {
        RowWriter writer = new RowWriter(file());
        ProcessFigures process = new ProcessFigures();
        for (String name : List.of("", "a) R 1 (b", "\"\\\n\u001b|", "\ud83d\ude00\ud83d", "\uffff".repeat(255))) {
            for (long value : new long[] {0, 1, 1023, 1024, 1000, Long.MAX_VALUE}) {
                process.step = name;
                process.command = name;
                process.processName = name;
                process.script = value == 0 ? null : name;
                process.pid = Integer.MAX_VALUE - process.pid;
                process.uid = 0xffff_fffeL - process.uid;
                process.startOffsetNanos = -value;
                process.elapsedNanos = value;
                process.peakVmBytes = value;
                process.minorFaults = value;
                process.exited = !process.exited;
                process.waitStatus = 0x89;
                process.hasActivity = value != 1;
                add(writer, process);
            }
        }
        writer.flush().join();
        assertThat(read()).isEqualTo(written);
    }

    @Test
    void aStormOfLongDistinctNamesStaysWithinItsBlocks() throws IOException {
        RowWriter writer = new RowWriter(file());
        for (int seq = 0; seq < 500; seq++) {
            ProcessFigures process = Samples.process(seq, random, new ProcessFigures());
            process.step = noise();
            process.command = noise();
            process.processName = noise();
            process.script = noise();
            add(writer, process);
        }
        writer.flush().join();
        assertThat(read()).isEqualTo(written);
    }

    @Test
    void aRowAllocatesNothing() {
        RowWriter writer = writer(file(), Long.MAX_VALUE);
        ProcessFigures process = new ProcessFigures();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = 0;
        for (int round = 0; round < 200; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int seq = 0; seq < 1000; seq++) {
                writer.accept(Samples.process(seq, random, process));
            }
            allocated += round < 10 ? 0 : threads.getCurrentThreadAllocatedBytes() - before;
            backlog.disk.call(() -> true).join();
        }
        assertThat(allocated / 190_000.0).as("bytes a row").isLessThan(1);
    }

    @Test
    void aTornEndCostsOnlyItsOwnRows() throws IOException {
        RowWriter writer = new RowWriter(file());
        add(writer, 10);
        writer.flush().join();
        add(writer, 10);
        writer.flush().join();
        byte[] bytes = Files.readAllBytes(file());
        Files.write(file(), Arrays.copyOf(bytes, bytes.length - 1));

        List<ProcessRow> rows = new ArrayList<>();
        assertThatThrownBy(() -> RowReader.read(file(), JOB, rows::add)).hasMessage(file() + ": a frame is cut short");
        assertThat(rows).isEqualTo(written.subList(0, 10));
    }

    @Test
    void aNewerFormatIsNamed() throws IOException {
        Files.write(file(), new byte[] {'J', 'T', 'R', 2, 0, 0, 0, 0});
        assertThatThrownBy(this::read).hasMessageContaining("row format 2 needs a newer jobtally");
    }

    @Test
    void rowsWaitForADiskThatFails() throws IOException {
        Path file = directory.resolve("later/rows");
        RowWriter writer = writer(file, Long.MAX_VALUE);
        add(writer, 5000);
        assertThatThrownBy(writer.flush()::join).hasCauseInstanceOf(IOException.class);
        Files.createDirectory(directory.resolve("later"));
        assertThat(writer.flush().join()).isZero();
        Files.move(file, file());
        assertThat(read()).isEqualTo(written);
    }

    @Test
    void aHungDiskCostsAStormItsRowsAndASmallJobNone() throws Exception {
        CountDownLatch hang = new CountDownLatch(1);
        CompletableFuture<Boolean> hung = backlog.disk.call(() -> hang.await(5, TimeUnit.MINUTES));
        RowWriter storm = writer(directory.resolve("storm"), Long.MAX_VALUE);
        ProcessFigures process = new ProcessFigures();
        for (int seq = 0; seq < 500_000; seq++) {
            storm.accept(Samples.process(seq, random, process));
        }
        RowWriter small = writer(file(), Long.MAX_VALUE);
        add(small, 100);
        CompletableFuture<Long> smallLost = small.flush();
        assertThat(backlog.waitingBytes.get()).isLessThan(RowBacklog.MAX_WAITING_BYTES + 2 * RowEncoder.BLOCK_BYTES);

        hang.countDown();
        hung.join();
        long lost = storm.flush().join();
        long[] kept = {0};
        RowReader.read(directory.resolve("storm"), JOB, row -> kept[0]++);
        assertThat(lost).isPositive().isEqualTo(500_000 - kept[0]);
        assertThat(smallLost.join()).isZero();
        assertThat(read()).isEqualTo(written);
        assertThat(backlog.waitingBytes.get()).isZero();
    }

    @Test
    void rowsPastAJobsLimitAreCounted() throws IOException {
        RowWriter writer = writer(file(), 50_000);
        add(writer, 10_000);
        long lost = writer.flush().join();
        assertThat(Files.size(file())).isBetween(50_000L, 50_000L + RowEncoder.BLOCK_BYTES);
        assertThat(read()).isEqualTo(written.subList(0, 10_000 - (int) lost));
    }

    @Test
    void aRestartGoesOnFromTheCutThoughLaterRowsWereWritten() throws IOException {
        RowWriter first = writer(file(), Long.MAX_VALUE);
        add(first, 1500);
        first.cut();
        add(first, 3000);
        first.flush().join();
        long cutBytes = backlog.disk.call(first::syncCut).join();
        Files.write(file(), new byte[] {'J', 'T'}, StandardOpenOption.APPEND);

        written.subList(1500, written.size()).clear();
        RowWriter second = new RowWriter(file(), backlog, Long.MAX_VALUE, cutBytes, 0);
        add(second, 5);
        second.flush().join();
        assertThat(read()).isEqualTo(written);
    }

    private Path file() {
        return directory.resolve("job.rows");
    }

    private RowWriter writer(Path file, long maxBytes) {
        return new RowWriter(file, backlog, maxBytes, 0, 0);
    }

    private String noise() {
        return new String(random.ints(255, 0x4000, 0xd000).toArray(), 0, 255);
    }

    private void add(RowWriter writer, int rows) {
        for (int i = 0; i < rows; i++) {
            add(writer, Samples.process(written.size(), random, new ProcessFigures()));
        }
    }

    private void add(RowWriter writer, ProcessFigures process) {
        writer.accept(process);
        written.add(process.toRow(JOB.cluster(), JOB.jobId(), JOB.attempt(), JOB.node(), JOB.start()));
    }

    private List<ProcessRow> read() throws IOException {
        List<ProcessRow> rows = new ArrayList<>();
        RowReader.read(file(), JOB, rows::add);
        return rows;
    }
}
