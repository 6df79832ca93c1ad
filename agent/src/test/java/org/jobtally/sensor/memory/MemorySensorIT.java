package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.kernel.cgroup.OomKills;
import org.jobtally.kernel.cgroup.ScratchCgroup;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.FakeJob;
import org.jobtally.sensor.SensorSet;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The sensors on real cgroups of v1. {@link CgroupV2IT} has the other version. */
class MemorySensorIT {
    private static final int UNIT_MIB = 192;
    private static final long UNIT = (long) UNIT_MIB << 20;
    /** Not the temporary directory, which may be a tmpfs. */
    private static final Path DISK = Checkout.ROOT.resolve("agent/target");

    private KernelLoop loop;
    private Path workload;

    @BeforeEach
    void startLoop() {
        Needs.root();
        Needs.that(
                CgroupMounts.under(CgroupMounts.DEFAULT_ROOT)
                        .v1Hierarchies()
                        .keySet()
                        .containsAll(Set.of("memory", "cpuacct")),
                "cgroup v1");
        workload = Checkout.program("workload");
        loop = KernelLoop.start();
    }

    @AfterEach
    void stopLoop() {
        if (loop != null) {
            loop.close();
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "SWAPPED_OUT")
    void thePeakHoldsTheNeedAndLeavesOutTheCache(PeakCase job) throws Exception {
        Usage reading = job.measure(loop, workload, DISK, UNIT_MIB, false);

        assertThat(reading.get(Figure.PEAK_BYTES))
                .isBetween(job.needUnits * UNIT, reading.get(Figure.CGROUP_PEAK_BYTES) - UNIT / 2);
        assertThat(reading.get(Figure.PEAK_AT_LEAST_BYTES)).isLessThanOrEqualTo(reading.get(Figure.PEAK_BYTES));
    }

    @ParameterizedTest
    @EnumSource(names = {"SPIKE_ON_TOP_OF_CACHE", "HUGE_PAGES_BENEATH_AN_OLD_HIGH", "SPIKE_AT_THE_LIMIT"})
    void aStalledLoopDoesNotUnderstate(PeakCase job) throws Exception {
        assertThat(job.measure(loop, workload, DISK, UNIT_MIB, true).get(Figure.PEAK_BYTES))
                .isGreaterThanOrEqualTo(UNIT);
    }

    @Test
    void aQuietJobIsNotReadUntilItRunsAndLeavesNoDescriptor() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("quiet")) {
            long descriptors = eventDescriptors();
            FakeJob sensors = new FakeJob(loop, job.cgroup(), true);
            AtomicInteger readings = sensors.memoryReadings;
            Shell.await("a second with no reading", () -> {
                int before = readings.get();
                Thread.sleep(1000);
                return readings.get() == before && eventDescriptors() > descriptors;
            });

            int whileQuiet = readings.get();
            Shell.run(job.shell(workload + " hold 64 0"), Shell.TIMEOUT).ok();
            Shell.await("a reading", () -> readings.get() > whileQuiet);

            sensors.read();
            sensors.close();
            Shell.await("the descriptors to close", () -> eventDescriptors() == descriptors);
            assertThat(sensors.read().get(Figure.PEAK_BYTES)).isBetween(64L << 20, 80L << 20);
        }
    }

    @Test
    void aRoutineReadRepeatsASleepingJobsNeedAndReadsOneThatRan() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("routine")) {
            long descriptors = eventDescriptors();
            FakeJob sensors = new FakeJob(loop, job.cgroup(), true);
            AtomicInteger readings = sensors.memoryReadings;
            Shell.await("a trigger", () -> eventDescriptors() > descriptors);
            for (int read = 0; read < 4; read++) {
                int before = readings.get();
                sensors.read(true);
                assertThat(readings.get()).isGreaterThan(before);
            }

            Shell.run(job.shell(workload + " burn 0.1"), Shell.TIMEOUT).ok();
            sensors.read(true);
            sensors.close();
            assertThat(sensors.read().get(Figure.CPU_SECONDS)).isGreaterThanOrEqualTo(0.1);
        }
    }

    @Test
    void aKillInALeafStillCountsAfterTheLeafIsRemoved() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("oom")) {
            job.limit(32);
            FakeJob sensors = new FakeJob(loop, job.cgroup(), true);
            sensors.read();
            assertThat(sensors.read().get(Figure.OOM_KILLS)).isZero();
            for (String step : List.of("step_0", "step_1")) {
                try (ScratchCgroup leaf = ScratchCgroup.make(job.cgroup().child(step))) {
                    Shell.run(leaf.shell("exec " + workload + " hold 100 0"), Shell.TIMEOUT);
                    assertThat(new OomKills(job.cgroup()).count()).isEqualTo(1);
                    sensors.read();
                }
            }
            sensors.read();

            assertThat(sensors.read().get(Figure.OOM_KILLS)).isEqualTo(2);
        }
    }

    @Test
    void aCgroupMadeAgainUnderTheSameNameIsAnotherJobs() throws Exception {
        FakeJob sensors;
        try (ScratchCgroup first = ScratchCgroup.make("requeued")) {
            sensors = new FakeJob(loop, first.cgroup(), true);
            Shell.run(first.shell(workload + " hold 20 0"), Shell.TIMEOUT).ok();
            sensors.read();
        }
        Usage lastGood = sensors.read();
        try (ScratchCgroup second = ScratchCgroup.make("requeued")) {
            Shell.run(second.shell(workload + " hold 100 0; " + workload + " burn 0.1"), Shell.TIMEOUT)
                    .ok();
            sensors.read();
        }

        assertThat(lastGood.get(Figure.PEAK_BYTES)).isBetween(20L << 20, 40L << 20);
        assertThat(sensors.read()).isEqualTo(lastGood);
    }

    @Test
    void aJobFoundRunningCountsCpuFromThenAndKeepsItsEarlierPeak() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("running")) {
            Shell.run(job.shell(workload + " hold 100 0"), Shell.TIMEOUT).ok();
            long earlierNanos = job.cgroup().cpuNanos();
            FakeJob sensors = new FakeJob(loop, job.cgroup(), false);
            sensors.read();
            Shell.run(job.shell(workload + " burn 0.1"), Shell.TIMEOUT).ok();
            sensors.read();

            assertThat(sensors.read().get(Figure.CPU_SECONDS))
                    .isBetween(0.1, (job.cgroup().cpuNanos() - earlierNanos) / 1e9);
            assertThat(sensors.read().get(Figure.PEAK_BYTES)).isGreaterThanOrEqualTo(100L << 20);
        }
    }

    @Test
    void stepsThatRunTogetherEachHaveTheirOwnNeed() throws Exception {
        Path files = Files.createTempDirectory(DISK, "jobtally-test");
        try (ScratchCgroup job = ScratchCgroup.make("steps");
                ScratchCgroup holder = ScratchCgroup.make(job.cgroup().child("holder"));
                ScratchCgroup writer = ScratchCgroup.make(job.cgroup().child("writer"));
                FakeJob sensors = new FakeJob(loop, job.cgroup(), true)) {
            SensorSet holding = sensors.onLoop(() -> sensors.sensors.openStep(holder.cgroup()));
            SensorSet writing = sensors.onLoop(() -> sensors.sensors.openStep(writer.cgroup()));
            Process held = holder.shell("exec " + workload + " hold 400 600").start();
            try {
                Shell.await("the memory to be held", () -> holder.cgroup().peakBytes() >= 400L << 20);
                String script = "dd if=/dev/zero of=f bs=1M count=400 status=none; sleep 1; " + workload + " exec 100";
                Shell.run(writer.shell(script).directory(files.toFile()), Shell.TIMEOUT)
                        .ok();
            } finally {
                held.destroyForcibly().waitFor();
            }
            assertThat(sensors.onLoop(() -> holding.read() && writing.read())).isTrue();

            assertThat(sensors.onLoop(writing::usage).get(Figure.CGROUP_PEAK_BYTES))
                    .isGreaterThanOrEqualTo(400L << 20);
            assertThat(sensors.onLoop(writing::usage).get(Figure.PEAK_BYTES)).isBetween(100L << 20, 200L << 20);
            assertThat(sensors.onLoop(holding::usage).get(Figure.PEAK_BYTES))
                    .isBetween(400L << 20, sensors.read().get(Figure.PEAK_BYTES));
        } finally {
            Shell.run("rm", "-rf", files);
        }
    }

    private static long eventDescriptors() {
        return Shell.run("ls", "-l", "/proc/" + ProcessHandle.current().pid() + "/fd")
                .out()
                .lines()
                .filter(line -> line.contains("[eventfd]"))
                .count();
    }
}
