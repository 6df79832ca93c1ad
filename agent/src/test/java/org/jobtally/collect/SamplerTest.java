package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Usage;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.Sensors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplerTest {

    private record FixedSensor(Usage usage, boolean works) implements Sensor {
        @Override
        public boolean read(boolean idle) throws IOException {
            if (!works) {
                throw new IOException("the driver does not answer");
            }
            return true;
        }
    }

    @Test
    void theRecordHasOneSensorsFiguresAndTheOthersReason(@TempDir Path proc) throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        Sensors sensors = new Sensors(List.of(
                new Sensor.Type(
                        "cache", false, target -> new FixedSensor(Usage.UNKNOWN.with(Figure.CACHE_BYTES, 1L), false)),
                new Sensor.Type(
                        "swap",
                        false,
                        target -> new FixedSensor(Usage.UNKNOWN.with(Figure.SWAP_PEAK_BYTES, 2L), true))));
        job.openSensors(sensors).attach(Cgroup.v2(proc), true);

        NodeRecord record = node.end(job);

        assertThat(record.usage().get(Figure.CACHE_BYTES)).isNull();
        assertThat(record.usage().get(Figure.SWAP_PEAK_BYTES)).isEqualTo(2);
        assertThat(record.incompleteReasons()).containsExactly("the cache sensor failed: the driver does not answer");
    }

    @Test
    void aScrapeDoesNotMakeABusyJobSeemIdleToTheNextSample(@TempDir Path proc) throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        AtomicLong cpuSeconds = new AtomicLong();
        List<Boolean> idleInSamples = new ArrayList<>();
        Sensor cpu = new Sensor() {
            private double seconds;

            @Override
            public boolean read(boolean idle) {
                seconds = cpuSeconds.doubleValue();
                return true;
            }

            @Override
            public Usage usage() {
                return Usage.UNKNOWN.with(Figure.CPU_SECONDS, seconds);
            }
        };
        Sensor costly = new Sensor() {
            @Override
            public boolean read(boolean idle) {
                return idleInSamples.add(idle);
            }

            @Override
            public void glance(boolean idle) {}

            @Override
            public Usage usage() {
                return Usage.UNKNOWN;
            }
        };
        job.openSensors(new Sensors(List.of(
                        new Sensor.Type("cpu", true, target -> cpu),
                        new Sensor.Type("costly", true, target -> costly))))
                .attach(Cgroup.v2(proc), true);
        idleInSamples.clear();

        cpuSeconds.set(5);
        assertThat(node.await(job.glance()).get().toRecord().usage().get(Figure.UNATTRIBUTED_SECONDS))
                .isEqualTo(5);
        assertThat(idleInSamples).isEmpty();

        node.await(job.snapshot(false));
        assertThat(idleInSamples).containsExactly(false);
    }

    @Test
    void cpuEnergyShowsOnlyOnceTheJobHasEnded(@TempDir Path proc) throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        Sensor energy = new FixedSensor(Usage.UNKNOWN.with(Figure.CPU_ENERGY_JOULES, 900.0), true);
        job.openSensors(new Sensors(List.of(new Sensor.Type("energy", true, target -> energy))))
                .attach(Cgroup.v2(proc), true);

        assertThat(node.await(job.snapshot(true)).usage().get(Figure.CPU_ENERGY_JOULES))
                .isNull();
        assertThat(node.await(job.glance()).get().toRecord().usage().get(Figure.CPU_ENERGY_JOULES))
                .isNull();
        assertThat(node.await(job.preview(null)).usage().get(Figure.CPU_ENERGY_JOULES))
                .isNull();
        assertThat(node.await(job.checkpoint()).record().usage().get(Figure.CPU_ENERGY_JOULES))
                .isEqualTo(900);
        assertThat(node.end(job).usage().get(Figure.CPU_ENERGY_JOULES)).isEqualTo(900);
    }

    @Test
    void processesThatEndUnreadBeforeTheFirstSampleCountTogether(@TempDir Path proc) throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        Sensor memory = new FixedSensor(Usage.UNKNOWN.with(Figure.PEAK_BYTES, 1L << 20), true);
        job.openSensors(new Sensors(List.of(new Sensor.Type("memory", true, target -> memory))))
                .attach(Cgroup.v2(proc), true);
        List<Integer> pids = List.of(100, 101);
        for (int pid : pids) {
            node.fork(99, pid);
            node.show(pid, "spike", "/usr/bin/spike");
            job.member(pid, "batch", 0);
        }
        node.pass(FakeNode.MS);
        for (int pid : pids) {
            FakeThread spike = FakeNode.process(pid, 99, "spike", FakeNode.MS);
            spike.peakRssKib = 1L << 20;
            spike.minorFaults = 1L << 18;
            node.exit(spike);
        }

        assertThat(node.end(job).memory().peakBytes()).isEqualTo(2L << 30);
    }

    @ParameterizedTest
    @CsvSource({"9, 100, true", "0, 100, false", "9, 5000, false"})
    void aLeftoverThatIsKilledJustAfterTheEpilogLeavesThePeakFinal(
            int waitStatus, long millis, boolean isFinal, @TempDir Path proc) throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        Sensor memory = new FixedSensor(Usage.UNKNOWN.with(Figure.PEAK_BYTES, 1L << 30), true);
        job.openSensors(new Sensors(List.of(new Sensor.Type("memory", true, target -> memory))))
                .attach(Cgroup.v2(proc), true);
        long start = node.now;
        node.fork(99, 100);
        node.show(100, "sleep", "/usr/bin/sleep");
        job.member(100, "batch", 0);
        node.pass(FakeNode.SECOND);
        node.await(job.preview(null));
        node.pass(millis * FakeNode.MS);
        FakeThread leftover = FakeNode.process(100, 99, "sleep", node.now - start);
        leftover.waitStatus = waitStatus;
        node.exit(leftover);

        assertThat(node.end(job).memory().peakFinal()).isEqualTo(isFinal);
    }
}
