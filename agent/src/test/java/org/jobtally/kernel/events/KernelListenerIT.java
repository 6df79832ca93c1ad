package org.jobtally.kernel.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.events.SocketPlan.CpuSocket;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.support.CpuList;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KernelListenerIT {
    private static final int MIB = 1 << 20;

    private final RecordedKernelEvents received = new RecordedKernelEvents();
    private KernelLoop loop;
    private Machine machine;
    private Path workload;
    private int cpu;

    @BeforeEach
    void startLoop() throws Exception {
        Needs.root();
        Needs.programs("taskset");
        workload = Checkout.program("workload");
        loop = KernelLoop.start();
        machine = Machine.read();
        String allowed = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list:"))
                .findFirst()
                .orElseThrow();
        cpu = CpuList.parse(allowed.split(":", 2)[1]).length() - 1;
    }

    @AfterEach
    void closeLoop() {
        if (loop != null) {
            loop.close();
        }
    }

    @Test
    void hearsAProcessFromForkToExitOnItsCpu() throws Exception {
        try (KernelListener listener = KernelListener.start(loop, received)) {
            long before = System.nanoTime();
            int pid = finish(pinned("sh", "-c", "exit 7"));
            long after = System.nanoTime();
            Shell.await(
                    "its exit",
                    () -> received.exitEvents.contains(pid)
                            && !received.recordsOf(pid).isEmpty());

            assertThat(received.version)
                    .isEqualTo(listener.proof().recordVersion())
                    .isGreaterThanOrEqualTo(9);
            assertThat(received.forkNanos.get(pid)).isBetween(before, after);
            assertThat(received.execs).contains(pid);
            assertThat(received.recordsOf(pid)).singleElement().satisfies(exit -> {
                assertThat(exit.cpu()).isEqualTo(cpu);
                assertThat(exit.name()).isEqualTo("sh");
                assertThat(exit.waitStatus()).isEqualTo(7 << 8);
                assertThat(exit.peakRssBytes()).isBetween(64L << 10, 64L * MIB);
                long inode = received.version >= 12 ? (long) Files.getAttribute(Path.of("/bin/sh"), "unix:ino") : 0;
                assertThat(exit.exeInode()).isEqualTo(inode);
            });
        }
    }

    @Test
    void hearsEveryProcessOfAStormOnceAndNoRecordAfterItsExitEvent() throws Exception {
        KernelListener listener = KernelListener.start(loop, received);
        Process storm = storm(3000);
        received.adopt(storm.pid());
        int pid = release(storm);
        listener.close();

        assertThat(received.childrenOf(pid)).hasSize(3000);
        assertThat(received.lostByCpu).isEmpty();
        assertThat(received.lostEvents).hasValue(0);
        assertThat(received.lateRecords).isEmpty();
    }

    @Test
    void aStallWithinABatchPutsNoRecordAheadOfItsFork() throws Exception {
        Process storm = storm(300);
        CompletableFuture<Void> stalled = new CompletableFuture<>();
        CompletableFuture<Void> over = new CompletableFuture<>();
        AtomicBoolean listening = new AtomicBoolean();
        AtomicInteger early = new AtomicInteger();
        RecordedKernelEvents stalling = new RecordedKernelEvents() {
            @Override
            public void taskstats(int from, TaskstatsRecord record) {
                if (record.ppid() == storm.pid() && !forkNanos.containsKey(record.pid())) {
                    early.incrementAndGet();
                }
                super.taskstats(from, record);
            }

            @Override
            public void exec(int tgid, long nanos) {
                if (listening.get()) {
                    stalled.complete(null);
                    over.join();
                }
            }
        };
        stalling.adopt(storm.pid());
        KernelListener listener = KernelListener.start(loop, stalling);
        try {
            listening.set(true);
            finish(pinned("true"));
            stalled.get(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            release(storm);
            Thread.sleep(50);
        } finally {
            over.complete(null);
            listener.close();
        }

        assertThat(stalling.childrenOf(storm.pid())).hasSize(300);
        assertThat(early).hasValue(0);
    }

    @Test
    void aLongPauseEndsAheadOfEveryTimerWhenItIsHurried() throws Exception {
        CompletableFuture<Long> batchesMeanwhile = new CompletableFuture<>();
        RecordedKernelEvents waiting = new RecordedKernelEvents() {
            private boolean waited;

            @Override
            public boolean canWait(Runnable hurry) {
                if (waited) {
                    return false;
                }
                waited = true;
                long before = batches.get();
                loop.executor().execute(() -> {
                    hurry.run();
                    var unused = loop.executor()
                            .schedule(() -> batchesMeanwhile.complete(batches.get() - before), 1, TimeUnit.NANOSECONDS);
                });
                return true;
            }
        };
        try (KernelListener listener = KernelListener.start(loop, waiting)) {
            finish(pinned("true"));
            assertThat(batchesMeanwhile.get(1, TimeUnit.MINUTES)).isPositive();
            int pid = finish(pinned("true"));
            Shell.await("a later exit", () -> !waiting.recordsOf(pid).isEmpty());
        }
    }

    @Test
    void countsEachOverrunAndReadsOn() throws Exception {
        SocketPlan tiny = new SocketPlan(List.of(new CpuSocket(cpu, 64 << 10, false)), 64 << 10);
        try (KernelListener listener = KernelListener.start(loop, received, KernelProbe.obtain(machine), tiny)) {
            for (int round = 0; round < 2; round++) {
                long lostBefore = received.lostByCpu.getOrDefault(cpu, 0L);
                int pid = stormWhileStalled(500);
                Shell.await(
                        "each record to be received or counted",
                        () -> received.childrenOf(pid).size() + received.lostByCpu.getOrDefault(cpu, 0L) - lostBefore
                                >= 500);
                assertThat(received.childrenOf(pid)).hasSizeLessThan(100);
            }
            assertThat(received.lostByCpu).containsOnlyKeys(cpu);
            assertThat(received.lostEvents).hasValueGreaterThan(1500);
            Shell.await(
                    "a later exit", () -> !received.recordsOf(finishAndSettle()).isEmpty());
        }
    }

    @Test
    void keepsABacklogLargerThanABatch() throws Exception {
        SocketPlan roomy = new SocketPlan(List.of(new CpuSocket(cpu, 128 * MIB, false)), 128 * MIB);
        try (KernelListener listener = KernelListener.start(loop, received, KernelProbe.obtain(machine), roomy)) {
            int pid = stormWhileStalled(9000);
            Shell.await("the backlog", () -> received.childrenOf(pid).size() == 9000);
            assertThat(received.lostByCpu).isEmpty();
            assertThat(received.lateRecords).isEmpty();
        }
    }

    @Test
    void readsAsManySocketsAsALargeNodeHasAndClosesThem() throws Exception {
        KernelProbe proof = KernelProbe.obtain(machine);
        SocketPlan many = new SocketPlan(Collections.nCopies(256, new CpuSocket(cpu, 2 * MIB, false)), 16 * MIB);
        KernelListener listener = KernelListener.start(loop, received, proof, many);
        Shell.await("the sockets to be listed", () -> openSockets() == 257);
        int pid = finish(pinned("true"));
        listener.close();

        assertThat(received.recordsOf(pid)).hasSize(256);
        assertThat(openSockets()).isZero();
    }

    @Test
    void countsWhatAFailingHandlerMissedAndReadsOn() throws Exception {
        RecordedKernelEvents failing = new RecordedKernelEvents() {
            @Override
            public void taskstats(int cpu, TaskstatsRecord record) {
                if (record.ppid() == ProcessHandle.current().pid()
                        && record.name().equals("false")) {
                    throw new IllegalStateException("as the test wants");
                }
                super.taskstats(cpu, record);
            }
        };
        try (KernelListener listener = KernelListener.start(loop, failing)) {
            finish(pinned("false"));
            Shell.await("the loss", () -> failing.lostByCpu.containsKey(cpu));
            int pid = finish(pinned("true"));
            Shell.await("a later exit", () -> !failing.recordsOf(pid).isEmpty());
        }
    }

    @Test
    void setsNoTimerWhileNothingComes() throws Exception {
        KernelProbe proof = new KernelProbe(17, false, true);
        KernelListener listener = KernelListener.start(loop, received, proof, new SocketPlan(List.of(), 0));
        Thread.sleep(100);
        assertThat(received.batches).hasValue(0);
        listener.close();
    }

    @Test
    void refusesACpuThatTheKernelLacks() {
        Machine imagined = new Machine(
                CpuList.parse("0-60000"), machine.onlineCpus(), machine.ticklessCpus(), machine.memoryBytes());
        assertThatThrownBy(() -> KernelProbe.obtain(imagined))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("fewer CPUs");
    }

    private int stormWhileStalled(int processes) throws Exception {
        Process storm = storm(processes);
        received.adopt(storm.pid());
        CountDownLatch stalled = new CountDownLatch(1);
        CompletableFuture<Void> over = new CompletableFuture<>();
        loop.executor().execute(() -> {
            stalled.countDown();
            over.join();
        });
        stalled.await();
        try {
            return release(storm);
        } finally {
            over.complete(null);
        }
    }

    /** Waits to be released. */
    private Process storm(int processes) throws IOException {
        return pinned("sh", "-c", "read go; exec \"$0\" storm " + processes, workload.toString());
    }

    private static int release(Process waiting) throws Exception {
        waiting.getOutputStream().close();
        return finish(waiting);
    }

    private int finishAndSettle() throws Exception {
        int pid = finish(pinned("true"));
        Thread.sleep(100);
        return pid;
    }

    private Process pinned(String... command) throws IOException {
        List<String> words = new ArrayList<>(List.of("taskset", "-c", Integer.toString(cpu)));
        words.addAll(List.of(command));
        return new ProcessBuilder(words).start();
    }

    private static int finish(Process process) throws InterruptedException {
        assertThat(process.waitFor(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
        return (int) process.pid();
    }

    /** Netlink ones alone, since earlier tests' connections may close at any moment. */
    private static long openSockets() throws IOException {
        Set<String> netlink = new HashSet<>();
        for (String line : Files.readAllLines(Path.of("/proc/net/netlink"))) {
            netlink.add("socket:[" + line.strip().replaceFirst(".*\\s", "") + "]");
        }
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors
                    .map(KernelListenerIT::target)
                    .filter(netlink::contains)
                    .count();
        }
    }

    private static String target(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
