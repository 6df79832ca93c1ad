package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.kernel.cgroup.ScratchCgroup;
import org.jobtally.sensor.JobMeter;
import org.jobtally.sensor.MeterReading;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The meter on real cgroups of v1. {@link CgroupV2IT} has the other version. */
class CgroupMetersIT {
    private static final int UNIT_MIB = 192;
    private static final long UNIT = (long) UNIT_MIB << 20;
    /** Not the temporary directory, which may be a tmpfs. */
    private static final Path DISK = Checkout.ROOT.resolve("agent/target");

    private KernelLoop loop;
    private CgroupMeters meters;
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
        meters = new CgroupMeters(loop);
    }

    @AfterEach
    void stopLoop() {
        if (loop != null) {
            meters.close();
            loop.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void thePeakHoldsTheNeedAndLeavesOutTheCache(PeakCase job) throws Exception {
        MeterReading reading = job.measure(loop, workload, DISK, UNIT_MIB, false);

        assertThat(reading.peakBytes()).isBetween(job.needUnits * UNIT, reading.cgroupPeakBytes() - UNIT / 2);
        assertThat(reading.peakAtLeastBytes()).isLessThanOrEqualTo(reading.peakBytes());
    }

    @ParameterizedTest
    @EnumSource(names = {"SPIKE_ON_TOP_OF_CACHE", "HUGE_PAGES_BENEATH_AN_OLD_HIGH", "SPIKE_AT_THE_LIMIT"})
    void aStalledLoopDoesNotUnderstate(PeakCase job) throws Exception {
        assertThat(job.measure(loop, workload, DISK, UNIT_MIB, true).peakBytes())
                .isGreaterThanOrEqualTo(UNIT);
    }

    @Test
    void aQuietJobIsNotReadUntilItStirsAndLeavesNoDescriptor() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("quiet")) {
            long descriptors = eventDescriptors();
            AtomicInteger readings = new AtomicInteger();
            JobMeter meter = meters.meter(job.cgroup(), true);
            loop.runAndWait(() -> meter.start(need -> readings.incrementAndGet()));
            Shell.await("a second with no reading", () -> {
                int before = readings.get();
                Thread.sleep(1000);
                return readings.get() == before && eventDescriptors() > descriptors;
            });

            int whileQuiet = readings.get();
            Shell.run(job.shell(workload + " hold 64 0"), Shell.PATIENCE).ok();
            Shell.await("a reading", () -> readings.get() > whileQuiet);

            loop.runAndWait(meter::sample);
            loop.runAndWait(meter::close);
            Shell.await("the descriptors to close", () -> eventDescriptors() == descriptors);
            assertThat(meter.reading().peakBytes()).isBetween(64L << 20, 80L << 20);
        }
    }

    @Test
    void aGlanceRepeatsASleepingJobsNeedAndReadsOneThatRan() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("glance")) {
            long descriptors = eventDescriptors();
            AtomicInteger readings = new AtomicInteger();
            JobMeter meter = meters.meter(job.cgroup(), true);
            loop.runAndWait(() -> meter.start(need -> readings.incrementAndGet()));
            Shell.await("an alarm", () -> eventDescriptors() > descriptors);
            for (int glance = 0; glance < 4; glance++) {
                int before = readings.get();
                loop.runAndWait(meter::glance);
                assertThat(readings.get()).isGreaterThan(before);
            }

            Shell.run(job.shell(workload + " burn 0.1"), Shell.PATIENCE).ok();
            loop.runAndWait(meter::glance);
            loop.runAndWait(meter::close);
            assertThat(meter.reading().cpuNanos()).isGreaterThanOrEqualTo(100_000_000);
        }
    }

    @Test
    void aKillInALeafStillCountsAfterTheLeafIsRemoved() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("oom")) {
            job.limit(32);
            JobMeter meter = meters.meter(job.cgroup(), true);
            loop.runAndWait(meter::sample);
            assertThat(meter.reading().oomKills()).isZero();
            for (String step : List.of("step_0", "step_1")) {
                try (ScratchCgroup leaf = ScratchCgroup.make(job.cgroup().child(step))) {
                    Shell.run(leaf.shell("exec " + workload + " hold 100 0"), Shell.PATIENCE);
                    assertThat(job.cgroup().counters().oomKills()).isEqualTo(1);
                    loop.runAndWait(meter::sample);
                }
            }
            loop.runAndWait(meter::sample);

            assertThat(meter.reading().oomKills()).isEqualTo(2);
        }
    }

    @Test
    void aCgroupMadeAgainUnderTheSameNameIsAnotherJobs() throws Exception {
        JobMeter meter;
        try (ScratchCgroup first = ScratchCgroup.make("requeued")) {
            meter = meters.meter(first.cgroup(), true);
            Shell.run(first.shell(workload + " hold 20 0"), Shell.PATIENCE).ok();
            loop.runAndWait(meter::sample);
        }
        MeterReading lastGood = meter.reading();
        try (ScratchCgroup second = ScratchCgroup.make("requeued")) {
            Shell.run(second.shell(workload + " hold 100 0; " + workload + " burn 0.1"), Shell.PATIENCE)
                    .ok();
            loop.runAndWait(meter::sample);
        }

        assertThat(lastGood.peakBytes()).isBetween(20L << 20, 40L << 20);
        assertThat(meter.reading()).isEqualTo(lastGood);
    }

    @Test
    void aJobFoundRunningCountsCpuFromThenAndKeepsItsEarlierPeak() throws Exception {
        try (ScratchCgroup job = ScratchCgroup.make("running")) {
            Shell.run(job.shell(workload + " hold 100 0"), Shell.PATIENCE).ok();
            long earlierNanos = job.cgroup().cpuNanos();
            JobMeter meter = meters.meter(job.cgroup(), false);
            loop.runAndWait(meter::sample);
            Shell.run(job.shell(workload + " burn 0.1"), Shell.PATIENCE).ok();
            loop.runAndWait(meter::sample);

            assertThat(meter.reading().cpuNanos())
                    .isBetween(100_000_000L, job.cgroup().cpuNanos() - earlierNanos);
            assertThat(meter.reading().peakBytes()).isGreaterThanOrEqualTo(100L << 20);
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
