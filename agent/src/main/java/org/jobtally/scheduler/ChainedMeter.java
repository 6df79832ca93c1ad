package org.jobtally.scheduler;

import java.util.Objects;
import java.util.function.BinaryOperator;
import org.jobtally.sensor.JobMeter;
import org.jobtally.sensor.MeterReading;
import org.jspecify.annotations.Nullable;

/** One meter over a job's successive cgroups: on a node without the batch step, Slurm removes it between steps. */
final class ChainedMeter implements JobMeter {
    private @Nullable JobMeter current;
    private @Nullable MeterReading earlier;
    private @Nullable NeedListener listener;
    private @Nullable Long requestBytes;

    void attach(JobMeter meter) {
        close();
        current = meter;
        if (requestBytes != null) {
            meter.request(requestBytes);
        }
        if (listener != null) {
            meter.start(listener);
        }
    }

    boolean isAttached() {
        return current != null;
    }

    @Override
    public void start(NeedListener needs) {
        listener = needs;
        if (current != null) {
            current.start(needs);
        }
    }

    @Override
    public void request(long bytes) {
        requestBytes = bytes;
        if (current != null) {
            current.request(bytes);
        }
    }

    @Override
    public void sample() {
        if (current != null) {
            current.sample();
        }
    }

    @Override
    public void glance() {
        if (current != null) {
            current.glance();
        }
    }

    @Override
    public MeterReading reading() {
        if (current == null) {
            return Objects.requireNonNullElse(earlier, MeterReading.UNKNOWN);
        }
        return earlier == null ? current.reading() : join(earlier, current.reading());
    }

    /** Ends the present cgroup's part. Another may be attached. */
    @Override
    public void close() {
        if (current != null) {
            current.close();
            earlier = reading();
            current = null;
        }
    }

    static MeterReading join(MeterReading first, MeterReading second) {
        return new MeterReading(
                combine(first.peakBytes(), second.peakBytes(), Math::max),
                combine(first.peakAtLeastBytes(), second.peakAtLeastBytes(), Math::max),
                combine(first.cgroupPeakBytes(), second.cgroupPeakBytes(), Math::max),
                combine(first.cacheBytes(), second.cacheBytes(), Math::max),
                combine(first.sharedBytes(), second.sharedBytes(), Math::max),
                combine(first.cpuNanos(), second.cpuNanos(), Long::sum),
                combine(first.oomKills(), second.oomKills(), Long::sum));
    }

    static @Nullable Long combine(@Nullable Long one, @Nullable Long other, BinaryOperator<Long> how) {
        return one == null ? other : other == null ? one : how.apply(one, other);
    }
}
