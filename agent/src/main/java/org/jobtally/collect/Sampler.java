package org.jobtally.collect;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.JobSensors;
import org.jobtally.sensor.Sensors;
import org.jspecify.annotations.Nullable;

/** The slow sample of one job's sensors. It backs off as the job ages, goes quiet, or gets company on the node. */
final class Sampler implements JobSensors.Job {
    private static final long SHORTEST_NANOS = 1L << 27;
    private static final long LONGEST_BUSY_NANOS = 1L << 33;
    private static final long LONGEST_QUIET_NANOS = 1L << 35;
    /** The node's budget: however many jobs there are, about four samples a second. */
    private static final long NANOS_PER_JOB = 250_000_000;

    private static final long FRESH_NANOS = 100_000_000;
    private static final int SAMPLES_PER_AGE = 8;

    private final Collector collector;
    private final Account account;
    private @Nullable JobSensors sensors;
    private Runnable listMembers = () -> {};
    private @Nullable Future<?> timer;
    private @Nullable Double cpuSeconds;
    private long sampledNanos;
    private long changes;
    private long changesSampled;
    private long changesListed = -1;
    private boolean closed;

    Sampler(Collector collector, Account account) {
        this.collector = collector;
        this.account = account;
        this.sampledNanos = account.startNanos - FRESH_NANOS;
    }

    JobSensors openSensors(Sensors node) {
        sensors = new JobSensors(node, this);
        account.toSensors = sensors::exited;
        start();
        return sensors;
    }

    @Override
    public long requestBytes() {
        return Objects.requireNonNullElse(account.facts.requestedBytes, 0L);
    }

    @Override
    public JobReader newReader() {
        return collector.newReader();
    }

    @Override
    public void memoryNeeded(long bytes) {
        account.ledger.readNeed(ageNanos(), bytes);
    }

    @Override
    public void peakRead(long beganNanos, long unmappedSharedBytes, boolean first) {
        account.ledger.readPeak(account.ageNanos(beganNanos), unmappedSharedBytes, first);
    }

    @Override
    public void sensorFailed(String reason) {
        account.incomplete(reason);
    }

    void members(Runnable refresh) {
        listMembers = refresh;
        start();
    }

    void listMembers() {
        listMembers.run();
    }

    void sample() {
        take(false);
    }

    private void take(boolean routine) {
        if (closed) {
            return;
        }
        sampledNanos = collector.context.nowNanos();
        if (sensors != null) {
            // To the sensors, a job that last ran before a glance would seem idle.
            sensors.read(routine && changes == changesSampled);
        }
        note();
        changesSampled = changes;
    }

    /** For a scrape, which need not pay for a whole sample. */
    void glance() {
        if (!closed && collector.context.nowNanos() - sampledNanos >= FRESH_NANOS) {
            if (sensors != null) {
                sensors.glance();
            }
            note();
        }
    }

    private void note() {
        Usage usage = usage();
        Double before = cpuSeconds;
        cpuSeconds = usage.get(Figure.CPU_SECONDS);
        changes += cpuSeconds == null || !cpuSeconds.equals(before) ? 1 : 0;
        if (cpuSeconds != null) {
            account.ledger.readCpu(ageNanos(), Math.round(cpuSeconds * 1e9));
        }
        if (usage.get(Figure.PEAK_BYTES) != null) {
            account.ledger.forgetConcurrentPeak();
        }
    }

    void sampleUnlessFresh() {
        if (collector.context.nowNanos() - sampledNanos >= FRESH_NANOS) {
            take(true);
        }
    }

    /** Grows with each sample that saw the job use CPU time, or could not tell. A job that used none has not changed. */
    long changes() {
        return changes;
    }

    Usage usage() {
        return sensors == null ? Usage.UNKNOWN : sensors.usage();
    }

    CompletableFuture<Void> readsDone() {
        return sensors == null ? CompletableFuture.completedFuture(null) : sensors.readsDone();
    }

    void close() {
        closed = true;
        if (timer != null) {
            timer.cancel(false);
        }
        if (sensors != null) {
            sensors.detach();
        }
    }

    private void start() {
        if (timer == null) {
            schedule(true);
        }
    }

    private void schedule(boolean busy) {
        long wanted = Math.max(SHORTEST_NANOS, ageNanos() / SAMPLES_PER_AGE);
        long capped = busy ? Math.min(wanted, LONGEST_BUSY_NANOS) : Math.min(wanted * 4, LONGEST_QUIET_NANOS);
        // Powers of two on one clock make the jobs' timers fall together, so that the node wakes once for all.
        long interval = Long.highestOneBit(Math.max(capped, (collector.jobCount() - 1) * NANOS_PER_JOB * 2));
        timer = collector.context.after(interval - Math.floorMod(collector.context.nowNanos(), interval), this::tick);
    }

    private void tick() {
        boolean busy = true;
        try {
            take(true);
            busy = changes != changesListed;
            changesListed = changes;
            if (busy) {
                listMembers.run();
            }
        } finally {
            if (!closed) {
                schedule(busy);
            }
        }
    }

    private long ageNanos() {
        return account.ageNanos(collector.context.nowNanos());
    }
}
