package org.jobtally.sensor.energy;

import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.SensorTarget;
import org.jspecify.annotations.Nullable;

/** The energy of the node's CPU packages, and the CPU time that it paid for. It is read when a job is. On the loop. */
public final class PackageEnergy {
    /** Jobs' samples fall together, and share a reading. */
    private static final long FRESH_NANOS = 100_000_000;

    private static final double TICKS_PER_SECOND = 100;

    /** Running totals. */
    record Totals(long nanos, double joules, double cpuSeconds) {}

    private final Path stat;
    private final LongSupplier nanoClock;
    private final Map<Path, Long> counters = new HashMap<>();
    private @Nullable Totals totals;
    private double joules;

    /** @param stat {@code /proc/stat} */
    public PackageEnergy(Path powercap, Path stat, LongSupplier nanoClock) {
        this.stat = stat;
        this.nanoClock = nanoClock;
        for (File zone : Objects.requireNonNullElse(powercap.toFile().listFiles(), new File[0])) {
            // The other zones are parts of a package, the whole platform, or a package over again.
            if (zone.getName().matches("intel-rapl:\\d+")
                    && KernelFile.read(zone.toPath(), "name").text().startsWith("package")) {
                counters.put(zone.toPath(), -1L);
            }
        }
    }

    public Sensor open(SensorTarget target) {
        return new EnergySensor(this, target);
    }

    /** Null if a package does not answer. */
    @Nullable
    Totals read() {
        long nowNanos = nanoClock.getAsLong();
        if (totals != null && nowNanos - totals.nanos < FRESH_NANOS) {
            return totals;
        }
        for (Map.Entry<Path, Long> counter : counters.entrySet()) {
            Long microjoules = KernelFile.read(counter.getKey(), "energy_uj").number();
            if (microjoules == null) {
                return null;
            }
            long added = counter.getValue() < 0 ? 0 : microjoules - counter.getValue();
            // It wraps after minutes at full power, and a node with a job is read at least every 35 s.
            Long range = added >= 0
                    ? Long.valueOf(0)
                    : KernelFile.read(counter.getKey(), "max_energy_range_uj").number();
            if (range == null) {
                return null;
            }
            joules += (added + range) / 1e6;
            counter.setValue(microjoules);
        }
        Double cpuSeconds = busySeconds();
        totals = counters.isEmpty() || cpuSeconds == null ? null : new Totals(nowNanos, joules, cpuSeconds);
        return totals;
    }

    /** From {@code cpu user nice system idle iowait irq softirq ...}. */
    private @Nullable Double busySeconds() {
        String[] ticks = KernelFile.read(stat.getParent(), String.valueOf(stat.getFileName()))
                .text()
                .split("\\s+", 9);
        return ticks.length < 9
                ? null
                : Double.valueOf(IntStream.of(1, 2, 3, 6, 7)
                                .mapToLong(at -> Long.parseLong(ticks[at]))
                                .sum()
                        / TICKS_PER_SECOND);
    }
}
