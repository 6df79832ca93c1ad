package org.jobtally.sensor.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.testing.FakeGpus;
import org.jobtally.testing.Needs;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real helper process on the stand-in for NVML. The job has both GPUs, and keeps the first half busy. */
@Tag("servers")
class NvidiaFaultsIT {
    private static final SampleJob JOB = SampleJob.python("1");

    private final KernelLoop loop = KernelLoop.start();
    private final List<Process> holders = new ArrayList<>();
    private FakeGpus gpus;
    private PlayedGpuJob job;

    @BeforeEach
    void makeGpus(@TempDir Path directory) throws IOException {
        gpus = new FakeGpus(directory, 1, 0);
    }

    @AfterEach
    void theDriverIsLetGo() throws Exception {
        holders.forEach(Process::destroy);
        loop.runAndWait(job.sensor::close);
        Shell.await(
                "the helper's end",
                () -> FakeGpus.helpersOf(ProcessHandle.current().pid()).isEmpty());
        loop.close();
    }

    @Test
    void aMissingLibrary() throws Exception {
        Needs.that(
                !Files.exists(Path.of("/dev/nvidiactl")) && !Files.exists(Path.of("/dev/kfd")),
                "a machine with no GPU");
        start(Map.of());
        assertAllUnknown("libnvidia-ml.so.1 cannot be loaded");
    }

    @Test
    void aDriverThatDoesNotMatchTheLibrary() throws Exception {
        gpus.set(0, "start", 18);
        start(gpus.environment());
        assertAllUnknown("Driver/library version mismatch");
    }

    @Test
    void aCallThatNeverReturns() throws Exception {
        start(gpus.environment());
        awaitBusy();
        gpus.set(1, "hang", 1);
        assertAllUnknown("did not answer within 15 s");
        Shell.await(
                "the helper's end",
                () -> FakeGpus.helpersOf(ProcessHandle.current().pid()).isEmpty());
    }

    @Test
    void aHelperThatCrashes() throws Exception {
        start(gpus.environment());
        awaitBusy();
        FakeGpus.helpersOf(ProcessHandle.current().pid()).forEach(ProcessHandle::destroyForcibly);
        assertAllUnknown("has died");
    }

    @Test
    void aGpuThatFallsOffTheBus() throws Exception {
        start(gpus.environment());
        awaitBusy();
        gpus.set(1, "lost", 1);

        NodeRecord record = await(now -> now.gpus().get(1).unknownReason() != null);

        assertThat(record.gpus().get(1).unknownReason()).contains("fallen off the bus");
        assertThat(record.gpus().get(1).usage()).hasToString("[gpu.allocated=1]");
        assertThat(record.gpus().get(0).busySeconds()).isPositive();
        assertThat(record.usage().get(Figure.GPU_IDLE_SECONDS)).isNull();
    }

    @Test
    void unsupportedCallsCostOnlyWhatNoOtherCallGives() throws Exception {
        List.of("no-samples", "no-counter", "no-client-busy").forEach(fault -> gpus.set(0, fault, 1));
        List.of("no-busy", "no-counter", "no-power").forEach(fault -> gpus.set(1, fault, 1));
        start(gpus.environment());

        NodeRecord record = awaitBusy();

        GpuUse first = record.gpus().get(0);
        assertThat(first.unknownReason()).isNull();
        assertThat(first.energyJoules())
                .isCloseTo(60 * first.idleSeconds() + 400 * first.busySeconds(), withinPercentage(2));
        assertThat(record.gpus().get(1).unknownReason()).contains("no busy time", "Not Supported");
        assertThat(record.gpus().get(1).usage()).hasToString("[gpu.allocated=1, gpu.peak_memory_bytes=0]");
    }

    @Test
    void aMigSliceGivesItsProcessesMemoryAlsoInTheWideEntriesOfR535() throws Exception {
        gpus.set(0, "sliced", 1);
        gpus.set(0, "wide", 1);
        start(gpus.environment());
        hold(300);

        NodeRecord record =
                await(now -> Long.valueOf(400 * MIB).equals(now.usage().get(Figure.GPU_PEAK_MEMORY_BYTES)));

        assertThat(record.gpus())
                .singleElement()
                .matches(use -> use.shared() && use.unknownReason().contains("MIG"));
        assertThat(record.usage().get(Figure.GPUS_ALLOCATED)).isEqualTo(2);
        assertThat(record.usage().get(Figure.GPU_BUSY_SECONDS)).isNull();
        assertThat(GpuSensorTest.of(record, "python").get(Figure.GPU_PEAK_MEMORY_BYTES))
                .isEqualTo(400 * MIB);
    }

    private void start(Map<String, String> environment) throws IOException {
        job = new PlayedGpuJob(new GpuMonitor(loop.executor(), environment), "0,1", GpuRequest.Source.SCHEDULER);
        job.startNanos = System.nanoTime();
        hold(100);
        loop.runAndWait(job.sensor::open);
    }

    private void hold(int mebibytes) throws IOException {
        Process holder = new ProcessBuilder("sh", "-c", "exec " + gpus.hold("python", 0, mebibytes, 50, 0)).start();
        holders.add(holder);
        job.commands.put((int) holder.pid(), "python");
    }

    private NodeRecord awaitBusy() throws Exception {
        return await(now ->
                now.gpus().get(0).busySeconds() != null && now.gpus().get(0).busySeconds() > 0);
    }

    private void assertAllUnknown(String reason) throws Exception {
        NodeRecord record =
                await(now -> String.valueOf(now.gpus().get(0).unknownReason()).contains(reason));
        assertThat(record.gpus())
                .hasSize(2)
                .allMatch(use -> use.usage().toString().equals("[gpu.allocated=1]"));
        // All else is as without GPUs, so the job is still complete.
        assertThat(record.withGpus(null))
                .isEqualTo(JOB.record().withUsage(JOB.record().usage().with(Figure.GPUS_ALLOCATED, 2)));
    }

    private NodeRecord await(Predicate<NodeRecord> condition) throws Exception {
        NodeRecord[] record = new NodeRecord[1];
        Shell.await("a reading", () -> {
            record[0] = loop.executor().submit(() -> job.record(JOB)).get();
            return condition.test(record[0]);
        });
        return record[0];
    }
}
