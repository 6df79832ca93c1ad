package org.jobtally.model.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LedgerTest {
    private static final long SECOND = 1_000_000_000;
    private static final Set<String> LAUNCHERS = Set.of("bash");

    private final Ledger ledger = new Ledger(LAUNCHERS);

    private static ProcessFigures process(String command, double fromSeconds, double toSeconds, long peakBytes) {
        ProcessFigures process = new ProcessFigures();
        process.command = command;
        process.exited = true;
        process.startOffsetNanos = Math.round(fromSeconds * SECOND);
        process.elapsedNanos = Math.round(toSeconds * SECOND) - process.startOffsetNanos;
        process.peakRssBytes = peakBytes;
        return process;
    }

    private void add(String command, double fromSeconds, double toSeconds, long peakBytes) {
        ledger.add(process(command, fromSeconds, toSeconds, peakBytes), 0);
    }

    private static CommandUse use(Balance balance, String command) {
        return balance.commands().stream()
                .filter(use -> use.command().equals(command))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void commandsThatRunTogetherShareTheWasteByTheirPeaks() {
        add("big", 0, 100, 3 * GIB);
        add("small", 0, 100, GIB);
        Balance balance = ledger.balance(100 * SECOND, 8 * GIB, 4 * GIB);

        assertThat(use(balance, "big").wastedBytes()).isCloseTo(3 * GIB, withinPercentage(0.01));
        assertThat(use(balance, "small").wastedBytes()).isCloseTo(GIB, withinPercentage(0.01));
    }

    @Test
    void workersThatBeganBeforeTheJobWasFoundWantOneCpuEach() {
        for (int worker = 0; worker < 4; worker++) {
            ProcessFigures process = process("solver", -4, 4, MIB);
            process.userNanos = 2 * SECOND;
            process.cpuWaitNanos = 6 * SECOND;
            ledger.add(process, 0);
        }
        assertThat(ledger.balance(4 * SECOND, GIB, GIB).waits().get(Figure.WANTED_CPUS))
                .isCloseTo(4, withinPercentage(1));
    }

    @Test
    void aShellIsChargedOnlyWhileNothingElseRunsAndTheRestIsIdle() {
        add("python", 10, 50, GIB);
        add("bash", 0, 80, MIB);
        Balance balance = ledger.balance(100 * SECOND, 8 * GIB, 2 * GIB);

        assertThat(use(balance, "python").wastedByteSeconds()).isCloseTo(40.0 * 7 * GIB, withinPercentage(0.1));
        assertThat(use(balance, "bash").wastedByteSeconds()).isCloseTo(40.0 * 8 * GIB, withinPercentage(1));
        assertThat(balance.idleByteSeconds()).isCloseTo(20.0 * 8 * GIB, withinPercentage(2));
    }

    @Test
    void commandsThatTakeTurnsWithinABucketAreChargedByTheirTime() {
        for (int turn = 0; turn < 10_000; turn++) {
            add("large", turn, turn + 0.1, 100 * MIB);
            add("tiny", turn + 0.1, turn + 1, MIB);
        }
        Balance balance = ledger.balance(10_000 * SECOND, 8 * GIB, 100 * MIB);

        assertThat(use(balance, "tiny").wastedByteSeconds() / balance.wastedByteSeconds())
                .isCloseTo(0.9, within(0.001));
        assertThat(use(balance, "large").activeSeconds()).isCloseTo(1000, within(0.01));
    }

    @Test
    void aLongSmallCommandHeadsTheReportAboveAShortLargeOne() {
        add("assemble", 0, 600, 30 * GIB);
        add("polish", 600, 36_600, 2 * GIB);
        CommandUse first =
                ledger.balance(36_600 * SECOND, 32 * GIB, 30 * GIB).commands().get(0);

        assertThat(first.command()).isEqualTo("polish");
        assertThat(first.wastedBytes()).isCloseTo(30 * GIB, withinPercentage(1));
    }

    @Test
    void forkedPagesCountOnlyUpToTheJobsPeakAndTmpfsCountsAsUsed() {
        for (int reader = 0; reader < 9; reader++) {
            add("reader", 0, 10, GIB);
        }
        assertThat(ledger.copy().balance(10 * SECOND, 8 * GIB, GIB).wastedByteSeconds())
                .isCloseTo(70.0 * GIB, withinPercentage(0.01));

        Ledger shm = new Ledger(LAUNCHERS);
        shm.add(process("dd", 0, 10, MIB), 0);
        shm.readNeed(SECOND, 3 * GIB);
        assertThat(shm.balance(10 * SECOND, 8 * GIB, 3 * GIB).wastedByteSeconds())
                .isCloseTo(50.0 * GIB, withinPercentage(0.01));
    }

    @Test
    void aProcessIsChargedByTheReadingsAndOneThatTheyMissedByItsPeak() {
        ledger.readNeed(0, 6 * GIB);
        ledger.readNeed(SECOND, GIB);
        add("spike", 4, 5, 2 * GIB);
        ledger.readNeed(8 * SECOND, GIB);
        add("late", 6, 7, 2 * GIB);
        add("solver", 0, 10, 6 * GIB);
        ledger.useReadings(6 * GIB);

        assertThat(ledger.balance(10 * SECOND, 8 * GIB, 6 * GIB).wastedByteSeconds())
                .isCloseTo((80.0 - 6 - 9 - 2 - 2) * GIB, withinPercentage(0.01));
    }

    @Test
    void timeWithNoReadingAndFilesThatAnotherJobCachedCountByTheProcesses() {
        ledger.readNeed(5 * SECOND, MIB);
        add("unread", 0, 5, GIB);
        add("mapper", 5, 10, 4 * GIB);
        ledger.useReadings(MIB);

        assertThat(ledger.balance(10 * SECOND, 8 * GIB, 4 * GIB).wastedByteSeconds())
                .isCloseTo((80.0 - 5 - 20) * GIB, withinPercentage(0.5));
    }

    @Test
    void wasteIsUnknownWithoutARequest() {
        add("python", 0, 1, GIB);
        Balance balance = ledger.balance(SECOND, null, GIB);

        assertThat(balance.wastedByteSeconds()).isNull();
        assertThat(balance.idleByteSeconds()).isNull();
        assertThat(use(balance, "python").wastedBytes()).isNull();
    }

    @Test
    void withoutACgroupNeighboursDoNotAddUpButCompanyDoes() {
        for (int i = 0; i < 4; i++) {
            add("each", i * 0.05, (i + 1) * 0.05, GIB);
        }
        add("long", 1, 36_000, MIB);
        assertThat(ledger.concurrentPeakBytes()).isEqualTo(GIB);

        for (int i = 0; i < 4; i++) {
            add("each", 0.5, 0.55, GIB);
        }
        assertThat(ledger.concurrentPeakBytes()).isEqualTo(4 * GIB);
    }

    @Test
    void processesThatEndAfterTheLastReadingCountTogetherAmidAStorm() {
        add("read", 0, 1, 5 * GIB);
        ledger.readPeak(2 * SECOND, 0, false);
        for (int i = 0; i < 1000; i++) {
            add("storm", 2 + i / 1e3, 2 + (i + 1) / 1e3, MIB);
        }
        add("spike", 3, 3.1, GIB);
        add("spike", 3, 3.1, GIB);
        // A quiet job's need is held without a reading.
        ledger.readNeed(4 * SECOND, MIB);
        assertThat(ledger.copy().peakSinceReadingBytes()).isEqualTo(2 * GIB);

        ledger.readPeak(4 * SECOND, GIB, false);
        assertThat(ledger.peakSinceReadingBytes()).isZero();
        assertThat(ledger.peakBetweenCgroupsBytes()).isZero();
    }

    @Test
    void aNewCgroupsReadingsDoNotSpeakForTheOneBeforeThoughItsRecordsComeLate() {
        ledger.readPeak(0, MIB, true);
        add("spike", 1, 2, GIB);
        ledger.readPeak(3 * SECOND, 0, true);
        add("spike", 1, 2, GIB);
        add("read", 3, 4, 5 * GIB);
        ledger.readPeak(5 * SECOND, 0, false);
        assertThat(ledger.peakBetweenCgroupsBytes()).isEqualTo(2 * GIB + MIB);

        ledger.readPeak(6 * SECOND, 0, true);
        assertThat(ledger.copy().peakBetweenCgroupsBytes()).isEqualTo(2 * GIB + MIB);
    }

    @Test
    void aStepThatRanBeforeTheJobWasFoundWasNeverRead() {
        ledger.readPeak(SECOND, 0, true);
        ledger.backdate(2 * SECOND);
        add("spike", 0, 2, GIB);
        add("spike", 0, 2, GIB);

        assertThat(ledger.peakBetweenCgroupsBytes()).isEqualTo(2 * GIB);
        assertThat(ledger.peakSinceReadingBytes()).isZero();
    }

    @Test
    void aShortParallelPhaseSetsTheBusiestStretch() {
        for (int thread = 0; thread < 8; thread++) {
            ledger.addThread(90 * SECOND, 100 * SECOND, 10 * SECOND);
        }
        assertThat(ledger.balance(100 * SECOND, null, null).busiestCpus(64)).isCloseTo(8, within(0.01));

        Ledger pooled = new Ledger(LAUNCHERS);
        pooled.readCpu(0, 0);
        pooled.readCpu(3600 * SECOND, 3600 * SECOND);
        pooled.readCpu(3608 * SECOND, 3664 * SECOND);
        assertThat(pooled.balance(3608 * SECOND, null, null).busiestCpus(64)).isCloseTo(8, within(0.01));
    }

    @Test
    void theBusiestStretchIsNoMoreThanTheCpusThatThereWere() {
        // Three threads share two CPUs for 3 s; two of them then have one each for 7 s.
        ledger.addThread(0, 3 * SECOND, 2 * SECOND);
        ledger.addThread(0, 10 * SECOND, 9 * SECOND);
        ledger.addThread(0, 10 * SECOND, 9 * SECOND);
        assertThat(ledger.balance(10 * SECOND, null, null).busiestCpus(2)).isEqualTo(2);
    }

    @Test
    void aStormOfNamesOverflowsButLeavesRoomForTheRealWork() {
        for (int i = 0; i < 50_000; i++) {
            add("name" + i, 0, 0.001, MIB);
        }
        add("solver", 0, 60, GIB);
        Balance balance = ledger.balance(60 * SECOND, 8 * GIB, GIB);

        assertThat(balance.commands()).hasSize(Ledger.MAX_COMMANDS + 2);
        assertThat(balance.commands().get(0).command()).isEqualTo("solver");
        assertThat(use(balance, CommandUse.OTHER).processes()).isEqualTo(50_000 - Ledger.MAX_COMMANDS);
    }

    static IntStream seeds() {
        return IntStream.range(0, 200);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void wasteAddsUpIsNeverNegativeAndSurvivesACheckpoint(int seed) throws IOException {
        Random random = new Random(seed);
        double seconds = Math.pow(10, random.nextDouble() * 9 - 3);
        long requested = (1 + random.nextInt(64)) * GIB;
        long peak = (long) (requested * random.nextDouble() * 1.2);
        for (int left = random.nextInt(300); left > 0; left--) {
            double from = random.nextDouble() * seconds;
            double to = from + (seconds - from) * Math.pow(random.nextDouble(), 8);
            add(
                    List.of("bash", "a", "b", "c", "d").get(random.nextInt(5)),
                    from,
                    to,
                    random.nextInt(4) * random.nextLong(GIB));
            ledger.readNeed((long) (to * SECOND), random.nextLong(GIB));
        }
        long endNanos = (long) (seconds * SECOND) + 1;
        ledger.useReadings(random.nextBoolean() ? Long.valueOf(peak / 2) : null);
        Balance balance = ledger.balance(endNanos, requested, peak);

        double ofCommands = balance.commands().stream()
                .mapToDouble(CommandUse::wastedByteSeconds)
                .sum();
        double slack = requested * (seconds * 1e-9 + 1e-8);
        assertThat(ofCommands + balance.idleByteSeconds()).isCloseTo(balance.wastedByteSeconds(), within(slack));
        assertThat(balance.idleByteSeconds()).isNotNegative();
        assertThat(balance.wastedByteSeconds())
                .isBetween(Math.max(0, requested - peak) * seconds - slack, requested * seconds + slack);
        assertThat(balance.commands()).allSatisfy(use -> {
            assertThat(use.wastedByteSeconds()).isNotNegative();
            assertThat(use.wastedBytes()).isBetween(0L, requested);
        });
        assertThat(balance.timeline().usedBytes())
                .hasSizeLessThanOrEqualTo(256)
                .allMatch(used -> used >= 0 && used <= peak);

        Ledger restored = Ledger.restore(Json.read(Ledger.Saved.class, Json.toLine(ledger.save())), LAUNCHERS);
        restored.useReadings(ledger.cgroupPeakBytes);
        assertThat(restored.balance(endNanos, requested, peak).wastedByteSeconds())
                .isCloseTo(balance.wastedByteSeconds(), within(slack));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void bucketsStayCloseToTheDefinitionWorkedOutMomentByMoment(int seed) {
        Random random = new Random(seed);
        List<ProcessFigures> processes = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            int from = random.nextInt(900);
            processes.add(process(
                    random.nextBoolean() ? "a" : "b", from, from + 1 + random.nextInt(99), MIB + random.nextLong(GIB)));
        }
        processes.sort(Comparator.comparingLong(process -> process.startOffsetNanos + process.elapsedNanos));
        processes.forEach(process -> ledger.add(process, 0));

        double expected = 0;
        for (long nanos = SECOND / 2; nanos < 1000 * SECOND; nanos += SECOND) {
            double all = 0;
            double ofA = 0;
            for (ProcessFigures process : processes) {
                boolean alive =
                        process.startOffsetNanos < nanos && nanos < process.startOffsetNanos + process.elapsedNanos;
                all += alive ? (double) process.peakRssBytes : 0;
                ofA += alive && process.command.equals("a") ? (double) process.peakRssBytes : 0;
            }
            expected += all == 0 ? 0 : (8 * GIB - Math.min(all, 4.0 * GIB)) * ofA / all;
        }
        assertThat(use(ledger.balance(1000 * SECOND, 8 * GIB, 4 * GIB), "a").wastedByteSeconds())
                .isCloseTo(expected, withinPercentage(3));
    }
}
