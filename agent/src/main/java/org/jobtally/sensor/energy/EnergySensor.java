package org.jobtally.sensor.energy;

import java.util.Objects;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.KernelCounter;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.SensorTarget;
import org.jobtally.sensor.energy.PackageEnergy.Totals;
import org.jspecify.annotations.Nullable;

/**
 * A job's share of the packages' energy, which is its share of the node's busy CPU time. Fine readings of power give away
 * what others compute, so there is no figure for a short job, and a record has it only once its job has ended.
 */
final class EnergySensor implements Sensor {
    private static final long SHORTEST_JOB_NANOS = 10_000_000_000L;
    /** The node's CPU time comes in ticks. */
    private static final long SHORTEST_STRETCH_NANOS = 1_000_000_000;

    private final PackageEnergy packages;
    private final SensorTarget target;
    private final KernelCounter cpuNanos;
    private @Nullable Totals from;
    private double settledCpuSeconds;
    private long settledNanos;
    private double joules;
    private double joulesPerCpuSecond;

    EnergySensor(PackageEnergy packages, SensorTarget target) {
        this.packages = packages;
        this.target = target;
        cpuNanos = new KernelCounter(target);
    }

    @Override
    public boolean read(boolean idle) {
        Totals now = packages.read();
        boolean found = cpuNanos.update(target.cgroup.cpuNanos(), "cpuacct");
        if (found && now != null && (from == null || now.nanos() - from.nanos() >= SHORTEST_STRETCH_NANOS)) {
            double own = cpuSeconds() - settledCpuSeconds;
            if (from != null) {
                double all = Math.max(own, now.cpuSeconds() - from.cpuSeconds());
                joulesPerCpuSecond = all > 0 ? (now.joules() - from.joules()) / all : 0;
                joules += own * joulesPerCpuSecond;
                settledNanos += now.nanos() - from.nanos();
            }
            settledCpuSeconds += own;
            from = now;
        }
        return found;
    }

    @Override
    public Usage usage() {
        double all = joules + (cpuSeconds() - settledCpuSeconds) * joulesPerCpuSecond;
        return settledNanos < SHORTEST_JOB_NANOS
                ? Usage.UNKNOWN
                : Usage.UNKNOWN.with(Figure.CPU_ENERGY_JOULES, Math.rint(all));
    }

    private double cpuSeconds() {
        return Objects.requireNonNullElse(cpuNanos.total(), 0L) / 1e9;
    }
}
