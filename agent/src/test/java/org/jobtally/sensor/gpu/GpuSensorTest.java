package org.jobtally.sensor.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jobtally.model.Figure;
import org.jobtally.model.Gpu;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Usage;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.sensor.gpu.GpuReading.Client;
import org.jobtally.sensor.gpu.GpuRequest.Source;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Feeds readings, one a second, of GPUs that draw 100 W. */
class GpuSensorTest {
    private static final long SECOND = 1_000_000_000;
    private static final Client PYTHON = new Client(10, GIB, 0.5);
    private static final Client STRANGER = new Client(99, 8 * GIB, 0.4);

    private final GpuMonitor monitor = new GpuMonitor(null, Map.of());
    private long seconds;
    private Boolean computed = false;

    @Test
    void idleTimeGoesToTheCommandThatHeldAGpuAndBeforeThatToTheOneThatRan() {
        PlayedGpuJob job = job("0,1", Source.SCHEDULER);
        feed(40, () -> List.of(gpu(0, 0), gpu(1, 0), gpu(2, 0.4, STRANGER)));
        feed(60, () -> List.of(gpu(0, 0.5, PYTHON), gpu(1, 0), gpu(2, 0.4, STRANGER)));

        NodeRecord record =
                job.record(SampleJob.job("1").runs("tar", 1, MIB, 40, 1).runs("python", 1, GIB, 60, 1));

        assertThat(record.gpus()).map(GpuUse::used).containsExactly(true, false);
        assertThat(record.usage().get(Figure.GPU_BUSY_SECONDS)).isEqualTo(30);
        assertThat(record.usage().get(Figure.GPU_IDLE_SECONDS)).isEqualTo(170);
        assertThat(record.usage().get(Figure.GPU_ENERGY_JOULES)).isEqualTo(20_000);
        assertThat(of(record, "tar").get(Figure.GPU_IDLE_SECONDS)).isEqualTo(80);
        assertThat(of(record, "python").get(Figure.GPU_IDLE_SECONDS)).isEqualTo(90);
        assertThat(of(record, "python").get(Figure.GPU_PEAK_MEMORY_BYTES)).isEqualTo(GIB);
        assertThat(record.timeline().busyGpus()).startsWith(0.0).endsWith(0.5).hasSize(60);
    }

    @Test
    void workBetweenTwoReadingsIsUseAndADriverThatCannotTellLeavesThatUnknown() {
        PlayedGpuJob job = job("0", Source.SCHEDULER);
        feed(5, () -> List.of(gpu(0, 0)));
        assertThat(job.record(python()).usage().get(Figure.GPUS_USED)).isZero();
        computed = null;
        feed(1, () -> List.of(gpu(0, 0)));
        assertThat(job.record(python()).usage().get(Figure.GPUS_USED)).isNull();
        computed = true;
        feed(1, () -> List.of(gpu(0, 0)));
        assertThat(job.record(python()).usage().get(Figure.GPUS_USED)).isOne();
    }

    @Test
    void aClaimAloneGivesNoGpu() {
        PlayedGpuJob job = job("0,1,2", Source.ENVIRONMENT);
        feed(10, () -> List.of(gpu(0, 0), gpu(1, 0), gpu(2, 0.4, STRANGER)));
        assertThat(job.record(python())).isEqualTo(python().record());

        feed(10, () -> List.of(gpu(0, 0.5, PYTHON), gpu(1, 0), gpu(2, 0.4, STRANGER)));

        assertThat(job.record(python()).gpus()).singleElement().satisfies(use -> {
            assertThat(use.idleSeconds()).isEqualTo(15);
            assertThat(use.energyJoules()).isEqualTo(2000);
        });
    }

    @Test
    void openDeviceFilesGiveTheirMinors(@TempDir Path proc) throws IOException {
        Path descriptors = Files.createDirectories(proc.resolve("10/fd"));
        int next = 0;
        for (String file : List.of("/dev/nvidia3", "/dev/nvidiactl", "/home/ada/nvidia1", "/dev/dri/renderD129")) {
            Files.createSymbolicLink(descriptors.resolve(Integer.toString(next++)), Path.of(file));
        }
        assertThat(GpuClients.openMinors(proc, List.of(10, 11))).containsOnly(3, 129);
    }

    @Test
    void onAGpuThatAStrangerUsesOnlyTheJobsOwnProcessesCount() {
        PlayedGpuJob job = job("0", Source.USER);
        feed(20, () -> List.of(gpu(0, 0.9, PYTHON, STRANGER)));

        NodeRecord record = job.record(python());

        assertThat(record.gpus().get(0)).matches(GpuUse::shared);
        assertThat(record.usage().get(Figure.GPU_BUSY_SECONDS)).isEqualTo(10);
        assertThat(record.usage().get(Figure.GPU_PEAK_MEMORY_BYTES)).isEqualTo(GIB);
        assertThat(record.usage().get(Figure.GPU_IDLE_SECONDS)).isNull();
        assertThat(record.usage().get(Figure.GPU_ENERGY_JOULES)).isNull();
        assertThat(of(record, "python").get(Figure.GPU_IDLE_SECONDS)).isNull();
    }

    @Test
    void aProcessThatEndedBeforeItWasLookedUpIsNoStranger() {
        PlayedGpuJob job = job("0", Source.SCHEDULER);
        feed(1, () -> List.of(gpu(0, 0)));
        feed(1, () -> List.of(gpu(0, 0.4, STRANGER)));
        feed(8, () -> List.of(gpu(0, 0)));

        assertThat(job.record(python()).usage().get(Figure.GPU_ENERGY_JOULES)).isEqualTo(1000);
    }

    @Test
    void shardsOfOneGpuAreSharedButAJobThatHasStoppedSharesNothing() {
        PlayedGpuJob first = job("0", Source.SCHEDULER);
        PlayedGpuJob second = job("0", Source.SCHEDULER);
        PlayedGpuJob early = job("1", Source.SCHEDULER);
        feed(5, () -> List.of(gpu(0, 0), gpu(1, 0)));
        early.stopNanos = seconds * SECOND + SECOND / 2;
        PlayedGpuJob late = job("1", Source.SCHEDULER);
        feed(5, () -> List.of(gpu(0, 0), gpu(1, 0)));

        assertThat(List.of(first, second, early, late))
                .map(job -> job.record(python()).usage().get(Figure.GPU_ENERGY_JOULES))
                .containsExactly(null, null, 550.0, 500.0);
    }

    @Test
    void aJobThatRunsOnAnotherGpuThanItsOwnHasOneGpu() {
        PlayedGpuJob job = job("0", Source.SCHEDULER);
        feed(10, () -> List.of(gpu(0, 0), gpu(1, 0.5, PYTHON)));

        assertThat(job.record(python()).gpus()).map(use -> use.gpu().index()).containsExactly(1);
    }

    @Test
    void aRestartKeepsTheEnergyOfItsGapAndNoGpuIsCalledUnusedAfterIt() {
        PlayedGpuJob before = job("0,1", Source.SCHEDULER);
        feed(100, () -> List.of(gpu(0, 0.5, PYTHON), gpu(1, 0)));
        NodeRecord saved = before.record(python());
        monitor.sensors.clear();
        PlayedGpuJob after = job("0,1", Source.SCHEDULER);
        after.startNanos = 0;
        after.sensor.resume(saved);
        assertThat(after.record(python()).usage()).isEqualTo(saved.usage());
        seconds += 599;
        feed(101, () -> List.of(gpu(0, 0.5, PYTHON), gpu(1, 0)));

        NodeRecord record = after.record(SampleJob.job("1").runs("python", 1, GIB, 800, 1));

        assertThat(record.usage().get(Figure.GPU_ENERGY_JOULES)).isEqualTo(2 * 80_000);
        assertThat(record.usage().get(Figure.GPU_BUSY_SECONDS)).isEqualTo(100);
        assertThat(of(record, "python").get(Figure.GPU_BUSY_SECONDS)).isEqualTo(100);
        assertThat(record.usage().get(Figure.GPUS_USED)).isNull();
        assertThat(record.timeline().busyGpus()).startsWith(0.5).contains(0.0).endsWith(0.5);
    }

    @Test
    void stretchesOnOneNodeAddUpByGpu() {
        NodeRecord first = SampleJob.python("1").gpus(0.5, 0).onNode(2, 2).record();
        NodeRecord second = SampleJob.python("1")
                .gpus(0, 0.25)
                .onNode(2, 2)
                .startsAfter(3600)
                .record();

        JobReport job = Merge.of(List.of(first, second));

        assertThat(job.nodes().get(0).gpus()).map(GpuUse::busySeconds).containsExactly(1800.0, 900.0);
        assertThat(job.usage().get(Figure.GPUS_USED)).isEqualTo(2);
    }

    private PlayedGpuJob job(String indexes, Source source) {
        PlayedGpuJob job = new PlayedGpuJob(monitor, indexes, source);
        job.startNanos = seconds * SECOND;
        job.commands.put(PYTHON.pid(), "python");
        monitor.sensors.add(job.sensor);
        return job;
    }

    private void feed(int count, Supplier<List<GpuReading>> readings) {
        for (int i = 0; i < count; i++) {
            seconds++;
            monitor.sensors.forEach(
                    sensor -> sensor.take(readings.get(), seconds * SECOND).join());
        }
    }

    private GpuReading gpu(int index, double busy, Client... clients) {
        long bytes = Stream.of(clients).mapToLong(Client::memoryBytes).sum();
        Gpu gpu = new Gpu(index, "GPU-" + index, "A100", 80 * GIB);
        return new GpuReading(
                gpu, index, false, busy, computed, bytes, 1e6 + 100.0 * seconds, 100.0, List.of(clients), null);
    }

    private static SampleJob python() {
        return SampleJob.job("1").runs("python", 1, GIB, 100, 1);
    }

    static Usage of(NodeRecord record, String command) {
        return record.commands().stream()
                .filter(use -> use.command().equals(command))
                .findFirst()
                .orElseThrow()
                .usage();
    }
}
