package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.util.Map;
import org.jobtally.kernel.proc.ProcessInput.OpenFile;
import org.jobtally.kernel.proc.ProcessInput.Totals;
import org.jobtally.model.ProcessFigures;
import org.junit.jupiter.api.Test;

/** Sizes are in MiB, and every file has 100. */
class FileReadsTest {
    private final FileReads reads = new FileReads();
    private long clock;

    private void look(int pid, long read, String file, long offset) {
        reads.look(pid, new Totals(read * MIB, 0, 0), Map.of(file, new OpenFile(100 * MIB, offset * MIB)));
    }

    private void exit(int pid, long read, long fromStorage, long written, long toStorage) {
        ProcessFigures process = new ProcessFigures();
        process.pid = pid;
        process.startOffsetNanos = clock++;
        process.elapsedNanos = 1;
        process.readCallBytes = read * MIB;
        process.readBytes = fromStorage * MIB;
        process.writeCallBytes = written * MIB;
        process.writeBytes = toStorage * MIB;
        reads.exited(process);
    }

    private long reused() {
        return reads.reusedBytes(0) / MIB;
    }

    @Test
    void oneLookAndTheExitShowPassesOverAFile() {
        look(1, 130, "samples", 30);
        exit(1, 1000, 0, 0, 0);

        assertThat(reused()).isEqualTo(100);
    }

    @Test
    void looksThatFallInStepWithThePassesDoNotHideThem() {
        for (int pass = 0; pass < 5; pass++) {
            look(1, 100L * pass + 10 + pass, "samples", 10 + pass);
        }
        exit(1, 500, 0, 0, 0);

        assertThat(reused()).isEqualTo(100);
    }

    @Test
    void lookupsThatMoveNoOffsetCountOnceTheyPassTheFilesSize() {
        look(1, 50, "database", 0);
        look(1, 100, "database", 0);
        assertThat(reused()).isZero();

        look(1, 150, "database", 0);
        assertThat(reused()).isEqualTo(100);
    }

    @Test
    void filesStreamedOneAfterAnotherAreFreeThoughMostAreNeverSeen() {
        for (int file = 3; file < 3000; file += 4) {
            look(1, 100L * file + 40, "part" + file, 40);
        }
        exit(1, 300_000, 0, 0, 0);

        assertThat(reused()).isZero();
        assertThat(reads.seenBytes()).isEqualTo(750 * 100 * MIB);
    }

    @Test
    void aFileStreamedBesideAPipeIsFree() {
        look(1, 300, "input", 30);
        look(1, 600, "input", 60);
        look(1, 1020, "input", 99);
        exit(1, 1030, 0, 0, 0);

        assertThat(reused()).isZero();
    }

    @Test
    void shardsThatComeRoundAgainCount() {
        for (int turn = 0; turn < 7; turn++) {
            look(1, 100L * turn + 10, "shard" + turn % 3, 10);
        }

        assertThat(reused()).isEqualTo(300);
    }

    @Test
    void processesThatEachReadTheFileOnceReuseIt() {
        for (int pid = 1; pid <= 2; pid++) {
            assertThat(reused()).isZero();
            look(pid, 20, "reference", 20);
            exit(pid, 100, 0, 0, 0);
        }

        assertThat(reused()).isEqualTo(100);
    }

    @Test
    void readersTooShortForALookCountIfTheyReadTheSameAmountInTurn() {
        exit(1, 100, 0, 100, 0);
        clock--;
        exit(2, 100, 0, 0, 0);
        assertThat(reused()).as("the two ends of a pipe").isZero();

        exit(3, 100, 100, 0, 0);
        exit(4, 100, 0, 100, 100);
        assertThat(reused()).as("another file from storage, and a writer").isZero();

        exit(5, 100, 0, 0, 0);
        assertThat(reused()).isEqualTo(100);
        assertThat(reads.reusedBytes(100 * MIB)).as("a file in shared memory").isZero();
    }

    @Test
    void whatWasFetchedCountsIfTheJobConsumedFarMore() {
        exit(1, 100, 100, 400, 0);
        exit(2, 400, 0, 0, 0);
        assertThat(reads.fetchedAndReadAgainBytes()).as("unpacked into a pipe").isZero();

        exit(3, 100, 0, 0, 0);
        assertThat(reads.fetchedAndReadAgainBytes()).isEqualTo(100 * MIB);
    }
}
