package org.jobtally.sensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.model.Figure.CACHE_BYTES;
import static org.jobtally.model.Figure.CPU_SECONDS;
import static org.jobtally.model.Figure.OOM_KILLS;
import static org.jobtally.model.Figure.PEAK_BYTES;
import static org.jobtally.model.Figure.SWAP_PEAK_BYTES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.FakeTree;
import org.jobtally.model.Usage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobSensorsTest {
    private static final Sensor.Type CPU = new Sensor.Type("cpu", true, CpuSensor::new);

    private final KernelLoop loop = KernelLoop.start();
    private final AtomicBoolean closed = new AtomicBoolean();
    private FakeTree tree;

    private interface Read {
        void run(boolean idle) throws IOException;
    }

    @BeforeEach
    void makeCgroup(@TempDir Path root) throws IOException {
        tree = new FakeTree(root).with("cpu.stat", "usage_usec 2000000");
    }

    @AfterEach
    void stopLoop() {
        loop.close();
    }

    /** Its figure is the number of its reads. */
    private Sensor.Type sensor(boolean onLoop, Read read) {
        return new Sensor.Type("test", onLoop, target -> new Sensor() {
            private volatile long reads;

            @Override
            public boolean read(boolean idle) throws IOException {
                read.run(idle);
                long now = reads + 1;
                reads = now;
                return true;
            }

            @Override
            public Usage usage() {
                return Usage.UNKNOWN.with(CACHE_BYTES, reads);
            }

            @Override
            public void close() {
                closed.set(true);
            }
        });
    }

    private void assertFailedAlone(FakeJob job, Sensors node, String reason) throws Exception {
        tree.with("cpu.stat", "usage_usec 3000000");
        job.read();

        assertThat(job.read()).isEqualTo(Usage.UNKNOWN.with(CPU_SECONDS, 3.0));
        assertThat(job.failures).containsExactly("the test sensor failed: " + reason);
        assertThat(List.of(node.failures("test"), node.failures("cpu"))).containsExactly(1L, 0L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSensorThatThrowsFailsAlone(boolean onLoop) throws Exception {
        AtomicBoolean broken = new AtomicBoolean();
        Sensor.Type failing = sensor(onLoop, idle -> {
            if (broken.get()) {
                throw new IOException("the device is gone");
            }
        });
        Sensors node = new Sensors(List.of(failing, CPU));
        FakeJob job = new FakeJob(loop, node, tree.v2(), true);
        assertThat(job.read().get(CACHE_BYTES)).isEqualTo(2);

        broken.set(true);
        assertFailedAlone(job, node, "the device is gone");
        assertThat(closed).isTrue();
    }

    @Test
    void aSensorThatCannotOpenFailsAlone() throws Exception {
        Sensors node = new Sensors(List.of(CPU, new Sensor.Type("test", false, target -> {
            throw new UnsatisfiedLinkError("no library");
        })));

        assertFailedAlone(new FakeJob(loop, node, tree.v2(), true), node, "java.lang.UnsatisfiedLinkError: no library");
    }

    @Test
    void aSensorThatHangsFailsAlone() throws Exception {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        Sensors node = new Sensors(List.of(sensor(false, idle -> answer.join()), CPU));
        try {
            FakeJob job = new FakeJob(loop, node, tree.v2(), true);
            assertThat(job.onLoop(job.sensors::usage).get(CPU_SECONDS)).isEqualTo(2.0);

            assertFailedAlone(job, node, "no answer within 3 s");
        } finally {
            answer.complete(true);
        }
    }

    @Test
    void onlyARoutineReadOfAJobThatHasNotRunIsIdle() throws Exception {
        List<Boolean> idles = new ArrayList<>();
        FakeJob job = new FakeJob(loop, new Sensors(List.of(CPU, sensor(true, idles::add))), tree.v2(), true);
        job.read(true);
        job.read(false);
        tree.with("cpu.stat", "usage_usec 2000001");
        job.read(true);

        assertThat(idles).containsExactly(false, true, false, false);
    }

    private Cgroup cgroup(String name, long bytes) throws IOException {
        return tree.with(name + "/cpu.stat", "usage_usec 1500000")
                .with(name + "/memory.events", "oom_kill 1")
                .with(name + "/memory.peak", "" + bytes)
                .with(name + "/memory.current", "" + bytes)
                .with(name + "/memory.stat", "file 0\nanon " + bytes)
                .v2()
                .child(name);
    }

    @Test
    void successiveCgroupsAddUp() throws Exception {
        FakeJob job = new FakeJob(loop, cgroup("first", 900), true);
        job.close();
        Cgroup second = cgroup("second", 300);
        loop.runAndWait(() -> job.sensors.attach(second, true));

        assertThat(job.read())
                .extracting(use -> use.get(PEAK_BYTES), use -> use.get(CPU_SECONDS), use -> use.get(OOM_KILLS))
                .containsExactly(900L, 3.0, 2L);
    }

    @Test
    void theSwapPeakIsTheMostSeenOrTheKernelsOwnAndUnknownWhereSwapIsNotCounted() throws Exception {
        FakeJob v2 = new FakeJob(loop, cgroup("v2", 900), true);
        assertThat(v2.read().get(SWAP_PEAK_BYTES)).isNull();
        v2.onLoop(() -> tree.with("v2/memory.swap.current", "400"));
        assertThat(v2.read().get(SWAP_PEAK_BYTES)).isEqualTo(400);
        v2.onLoop(() -> tree.with("v2/memory.swap.current", "0").with("v2/memory.swap.peak", "500"));
        assertThat(v2.read().get(SWAP_PEAK_BYTES)).isEqualTo(500);

        String stat = "total_cache 0\ntotal_rss 900";
        tree.with("v1/memory.usage_in_bytes", "900").with("v1/memory.stat", stat);
        FakeJob v1 = new FakeJob(loop, tree.v1().child("v1"), true);
        assertThat(v1.read().get(SWAP_PEAK_BYTES)).isNull();
        for (String swapped : List.of("700", "0")) {
            v1.onLoop(() -> tree.with("v1/memory.stat", stat + "\ntotal_swap " + swapped));
            assertThat(v1.read().get(SWAP_PEAK_BYTES)).isEqualTo(700);
        }
    }

    @Test
    void aStepThatHasPartlyGoneSaysSoAndKeepsItsFigures() throws Exception {
        FakeJob job = new FakeJob(loop, cgroup("job", 900), true);
        Cgroup cgroup = cgroup("job/step", 300);
        SensorSet step = job.onLoop(() -> job.sensors.openStep(cgroup));
        assertThat(job.onLoop(() -> step.read())).isTrue();

        // In a cgroup that has gone, a file that is still open gives nothing.
        Files.writeString(tree.root().resolve("job/step/memory.stat"), "");
        assertThat(job.onLoop(() -> step.read())).isFalse();
        assertThat(job.onLoop(step::usage).get(PEAK_BYTES)).isEqualTo(300);
    }
}
