package org.jobtally.netlink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.jobtally.netlink.fake.FakeDatagrams;
import org.jobtally.netlink.fake.FakeThread;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TaskstatsRecordTest {
    /** The headers of the message, the family, the aggregate and the struct, and the pid attribute. */
    private static final int STRUCT = 16 + 4 + 4 + 8 + 4;

    private final TaskstatsRecord record = new TaskstatsRecord();

    @ParameterizedTest
    @CsvSource({"9,344", "10,352", "11,368", "12,400", "13,416", "14,432", "15,560", "16,560", "17,688", "18,720"})
    void oneProcessDecodesAlikeInEveryVersion(int version, int structBytes) {
        ByteBuffer datagram = FakeDatagrams.taskstats(version, worker());
        assertThat(datagram.limit() - STRUCT).isEqualTo(structBytes);

        assertThat(record.decode(datagram, 0, datagram.limit())).isTrue();
        assertThat(record.version()).isEqualTo(version);
        assertThat(record.pid()).isEqualTo(4212);
        assertThat(record.ppid()).isEqualTo(4000);
        assertThat(record.uid()).isEqualTo(4_000_000_000L);
        assertThat(record.name()).isEqualTo("pt_main_thread");
        assertThat(record.forkedWithoutExec()).isTrue();
        assertThat(record.waitStatus()).isEqualTo(0x7e00);
        assertThat(record.elapsedNanos()).isEqualTo(2_500_000_000L);
        assertThat(record.userNanos()).isEqualTo(12_300_000);
        assertThat(record.systemNanos()).isEqualTo(4_100_000);
        assertThat(record.peakRssBytes()).isEqualTo(800L << 20);
        assertThat(record.peakVmBytes()).isEqualTo(5L << 30);
        assertThat(List.of(record.readCallBytes(), record.writeCallBytes())).containsExactly(1024L, 2048L);
        assertThat(List.of(record.readBytes(), record.writeBytes())).containsExactly(4096L, 8192L);
        assertThat(List.of(record.majorFaults(), record.minorFaults())).containsExactly(3L, 204_800L);
        assertThat(record.contextSwitches()).isEqualTo(18);

        boolean grouped = version >= 12;
        assertThat(record.hasThreadGroup()).isEqualTo(grouped);
        assertThat(record.lastOfGroup()).isEqualTo(grouped);
        assertThat(record.tgid()).isEqualTo(grouped ? 4211 : 4212);
        assertThat(record.groupElapsedNanos()).isEqualTo(grouped ? 9_000_000_000L : 2_500_000_000L);
        assertThat(record.exeDevice()).isEqualTo(grouped ? 0x10301 : 0);
        assertThat(record.exeInode()).isEqualTo(grouped ? 77_001 : 0);
    }

    @ParameterizedTest
    @CsvSource({
        "5473000, 4000, 0, 5473000, 0",
        "264000, 0, 4000, 0, 264000",
        "264000, 0, 0, 264000, 0",
        "0, 8000, 4000, 8000000, 4000000"
    })
    void exactCpuTimeIsSplitByTicksWhichAlsoStandInForIt(long exact, long utime, long stime, long user, long system) {
        FakeThread thread = worker();
        thread.exactCpuNanos = exact;
        thread.userMicros = utime;
        thread.systemMicros = stime;
        decode(17, thread);

        assertThat(List.of(record.userNanos(), record.systemNanos())).containsExactly(user, system);
        assertThat(record.hasExactCpuTime()).isEqualTo(exact != 0);
    }

    @ParameterizedTest
    @CsvSource({"false, 1000, 1900, 1000", "true, 1000, 1900, 1900", "true, 1000, 996, 1000"})
    void aTicklessCpusBookedTimeMayLagByASecond(boolean tickless, long bookedMillis, long userMillis, long cpuMillis) {
        FakeThread thread = worker();
        thread.exactCpuNanos = bookedMillis * 1_000_000;
        thread.userMicros = userMillis * 1000;
        thread.systemMicros = 0;
        if (tickless) {
            record.expectTicklessCpu();
        }
        decode(17, thread);

        assertThat(record.userNanos() + record.systemNanos()).isEqualTo(cpuMillis * 1_000_000);
    }

    @ParameterizedTest
    @CsvSource({
        // age, booked, queued and CPU time in microseconds; times scheduled; sleeps
        "2000, 0, 500, 1500, 1, 0",
        "9000, 400, 7000, 2000, 3, 0",
        "2000, 400, 500, 400, 2, 1",
        "2000, 1800, 100, 1800, 1, 0",
        "2000, 1800, 900, 1800, 1, 0",
        "90000, 400, 500, 400, 2, 0",
        "2000, 0, 0, 0, 0, 0"
    })
    void theLastStretchOfAThreadThatNeverSleptCounts(
            long age, long booked, long queued, long cpu, long timesScheduled, long sleeps) {
        FakeThread thread = new FakeThread(2, 1, "awk");
        thread.elapsedMicros = age;
        thread.exactCpuNanos = booked * 1000;
        thread.queuedNanos = queued * 1000;
        thread.timesScheduled = timesScheduled;
        thread.voluntarySwitches = sleeps;
        for (int version : List.of(9, 15, 17)) {
            decode(version, thread);

            assertThat(record.userNanos() + record.systemNanos()).isEqualTo(cpu * 1000);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "1234567", "12345678", "123456789", "123456789012345", "a) R 1 (b", "\1\n\33é"})
    void aNameIsTheSameWhateverFollowsItsEnd(String name) {
        FakeThread thread = new FakeThread(2, 1, name);
        decode(17, thread);
        List<Long> words = List.of(record.nameHead(), record.nameTail());
        thread.name = (name + "\0\1stale bytes here").getBytes(StandardCharsets.UTF_8);
        decode(17, thread);

        assertThat(record.name()).isEqualTo(name);
        assertThat(List.of(record.nameHead(), record.nameTail())).isEqualTo(words);
    }

    @Test
    void aNameCutMidCharacterEndsInAReplacement() {
        decode(17, new FakeThread(2, 1, "12345678901234é"));
        assertThat(record.name()).isEqualTo("12345678901234\uFFFD");
    }

    @Test
    void theGroupsOwnRecordIsPassedOver() {
        FakeThread thread = worker();
        thread.threaded = true;
        decode(17, thread);
        assertThat(record.pid()).isEqualTo(4212);
        assertThat(record.peakRssBytes()).isEqualTo(800L << 20);
    }

    @Test
    void refusesOldVersionsShortStructsErrorsAndAbsurdFigures() {
        assertThat(accepts(FakeDatagrams.taskstats(8, worker()))).isFalse();
        assertThat(accepts(FakeDatagrams.taskstats(9, worker()).putShort(STRUCT, (short) 13)))
                .isFalse();
        assertThat(accepts(FakeDatagrams.taskstats(17, worker()).putShort(4, (short) Message.NLMSG_ERROR)))
                .isFalse();
        FakeThread absurd = worker();
        absurd.peakRssKib = Long.MAX_VALUE / 2;
        assertThat(accepts(FakeDatagrams.taskstats(17, absurd))).isFalse();
    }

    @Test
    void refusesEveryTruncationWithoutReadingPastIt() {
        byte[] whole = FakeDatagrams.taskstats(17, worker()).array();
        for (int length = 0; length < whole.length; length++) {
            ByteBuffer cut = ByteBuffer.wrap(Arrays.copyOf(whole, length)).order(ByteOrder.nativeOrder());
            assertThat(accepts(cut)).isFalse();
            if (length >= Integer.BYTES) {
                assertThat(accepts(cut.putInt(0, length))).isFalse();
            }
        }
    }

    @Test
    void randomThreadsSurviveEncodingAtAnyOffset() {
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            FakeThread thread = new FakeThread(1 + random.nextInt(1 << 22), random.nextInt(1 << 22), "p" + i);
            thread.uid = random.nextLong(1L << 32);
            thread.exactCpuNanos = 1 + random.nextLong(1L << random.nextInt(62));
            thread.userMicros = random.nextLong(1L << random.nextInt(52));
            thread.systemMicros = random.nextLong(1L << random.nextInt(52));
            thread.peakRssKib = random.nextLong(1L << 40);
            thread.threaded = random.nextBoolean();
            byte[] datagram = FakeDatagrams.taskstats(9 + i % 10, thread).array();
            int offset = random.nextInt(64);
            ByteBuffer slot = ByteBuffer.allocate(offset + datagram.length).order(ByteOrder.nativeOrder());

            assertThat(record.decode(slot.put(offset, datagram), offset, datagram.length))
                    .isTrue();
            assertThat(record.name()).isEqualTo("p" + i);
            assertThat(record.uid()).isEqualTo(thread.uid);
            assertThat(record.peakRssBytes()).isEqualTo(thread.peakRssKib * 1024);
            assertThat(record.userNanos() + record.systemNanos()).isEqualTo(thread.exactCpuNanos);
            assertSound(record);
        }
    }

    @Test
    void corruptDatagramsAreRefusedOrSound() {
        Random random = new Random(2);
        int refused = 0;
        for (int i = 0; i < 20_000; i++) {
            ByteBuffer datagram = FakeDatagrams.taskstats(9 + i % 10, worker());
            for (int flips = random.nextInt(8); flips >= 0; flips--) {
                datagram.put(random.nextInt(datagram.limit()), (byte) random.nextInt());
            }
            if (accepts(datagram)) {
                assertSound(record);
            } else {
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 19_000);
    }

    static void assertSound(TaskstatsRecord r) {
        long signs = r.elapsedNanos() | r.groupElapsedNanos() | r.userNanos() | r.systemNanos() | r.uid();
        signs |= r.peakRssBytes() | r.peakVmBytes() | r.readBytes() | r.writeBytes() | r.tgid() | r.ppid();
        signs |= r.majorFaults() | r.minorFaults() | r.contextSwitches() | (r.userNanos() + r.systemNanos());
        assertThat(signs).isNotNegative();
        assertThat(r.pid()).isPositive();
        assertThat(r.name()).doesNotContain("\0").hasSizeLessThanOrEqualTo(16);
    }

    private boolean accepts(ByteBuffer datagram) {
        return record.decode(datagram, 0, datagram.limit());
    }

    private void decode(int version, FakeThread thread) {
        assertThat(accepts(FakeDatagrams.taskstats(version, thread))).isTrue();
    }

    private static FakeThread worker() {
        FakeThread thread = new FakeThread(4212, 4000, "pt_main_thread");
        thread.tgid = 4211;
        thread.uid = 4_000_000_000L;
        thread.forkedWithoutExec = true;
        thread.waitStatus = 0x7e00;
        thread.elapsedMicros = 2_500_000;
        thread.groupElapsedMicros = 9_000_000;
        thread.exactCpuNanos = 16_400_000;
        thread.userMicros = 12_000;
        thread.systemMicros = 4000;
        thread.peakRssKib = 800 << 10;
        thread.peakVmKib = 5 << 20;
        thread.readCallBytes = 1024;
        thread.writeCallBytes = 2048;
        thread.readBytes = 4096;
        thread.writeBytes = 8192;
        thread.majorFaults = 3;
        thread.minorFaults = 204_800;
        thread.voluntarySwitches = 7;
        thread.involuntarySwitches = 11;
        thread.exeDevice = 0x10301;
        thread.exeInode = 77_001;
        return thread;
    }
}
