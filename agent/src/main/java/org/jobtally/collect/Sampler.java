package org.jobtally.collect;

import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jobtally.sensor.JobMeter;
import org.jobtally.sensor.MeterReading;
import org.jspecify.annotations.Nullable;

/** The slow sample of one job's cgroup. It backs off as the job ages, goes quiet, or gets company on the node. */
final class Sampler {
    private static final long SHORTEST_NANOS = 1L << 27;
    private static final long LONGEST_BUSY_NANOS = 1L << 33;
    private static final long LONGEST_QUIET_NANOS = 1L << 35;
    /** The node's budget: however many jobs there are, about four samples a second. */
    private static final long NANOS_PER_JOB = 250_000_000;

    private static final long FRESH_NANOS = 100_000_000;
    private static final int SAMPLES_PER_AGE = 8;

    private final Collector collector;
    private final Account account;
    private @Nullable JobMeter meter;
    private Runnable listMembers = () -> {};
    private @Nullable Future<?> timer;
    private @Nullable Long cpuNanos;
    private long sampledNanos;
    private long changes;
    private long changesListed = -1;
    private boolean closed;

    Sampler(Collector collector, Account account) {
        this.collector = collector;
        this.account = account;
        this.sampledNanos = account.startNanos - FRESH_NANOS;
    }

    void meter(JobMeter newMeter) {
        if (meter != null) {
            meter.close();
        }
        meter = newMeter;
        requestChanged();
        newMeter.start(bytes -> account.ledger.readNeed(ageNanos(), bytes));
        sample();
        start();
    }

    void members(Runnable refresh) {
        listMembers = refresh;
        start();
    }

    void requestChanged() {
        if (meter != null && account.facts.requestedBytes != null && account.facts.requestedBytes > 0) {
            meter.request(account.facts.requestedBytes);
        }
    }

    void listMembers() {
        listMembers.run();
    }

    void sample() {
        take(JobMeter::sample);
    }

    private void take(Consumer<JobMeter> read) {
        if (closed) {
            return;
        }
        sampledNanos = collector.around.nowNanos();
        if (meter != null) {
            read.accept(meter);
        }
        MeterReading reading = reading();
        changes += reading.cpuNanos() == null || !reading.cpuNanos().equals(cpuNanos) ? 1 : 0;
        cpuNanos = reading.cpuNanos();
        if (cpuNanos != null) {
            account.ledger.readCpu(ageNanos(), cpuNanos);
        }
        if (reading.peakBytes() != null) {
            account.ledger.forgetConcurrentPeak();
        }
    }

    void sampleUnlessFresh() {
        if (collector.around.nowNanos() - sampledNanos >= FRESH_NANOS) {
            take(JobMeter::glance);
        }
    }

    /** Grows with each sample that saw the job use CPU time, or could not tell. A job that used none has not changed. */
    long changes() {
        return changes;
    }

    MeterReading reading() {
        return meter == null ? MeterReading.UNKNOWN : meter.reading();
    }

    void close() {
        closed = true;
        if (timer != null) {
            timer.cancel(false);
        }
        if (meter != null) {
            meter.close();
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
        timer = collector.around.after(interval - Math.floorMod(collector.around.nowNanos(), interval), this::tick);
    }

    private void tick() {
        boolean busy = true;
        try {
            take(JobMeter::glance);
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
        return account.ageNanos(collector.around.nowNanos());
    }
}
