package org.jobtally.model.ledger;

import java.util.function.IntToDoubleFunction;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** How many CPUs a job kept busy over time, by its threads' lifetimes and by readings of its cgroup. */
final class CpuLoad {
    private static final long SUSTAINED_NANOS = 1_000_000_000;
    private static final int READINGS_FOR_A_TIMELINE = 8;

    record Saved(
            Series.Saved ofThreads,
            Series.Saved ofCgroup,
            Series.@Nullable Saved waiting,
            long readings,
            double busiestRead) {}

    final Series ofThreads;
    final Series ofCgroup;
    final Series waiting;

    private long readings;
    private double busiestRead;
    private boolean reading;
    private long lastNanos;
    private long lastCpuNanos;
    private long stretchStartNanos;
    private long stretchStartCpuNanos;

    CpuLoad(Series ofThreads, Series ofCgroup, Series waiting) {
        this.ofThreads = ofThreads;
        this.ofCgroup = ofCgroup;
        this.waiting = waiting;
    }

    /** Over the process's whole life, of which a part can lie before the job's start. */
    void addWait(ProcessFigures process, long fromNanos, long toNanos, long bucketNanos) {
        if (process.cpuWaitNanos > 0) {
            waiting.add(fromNanos, toNanos, bucketNanos, (double) process.cpuWaitNanos / (double) process.elapsedNanos);
        }
    }

    void read(long nanos, long cpuNanos, long bucketNanos) {
        if (!reading) {
            reading = true;
            if (readings == 0) {
                ofCgroup.add(0, nanos, bucketNanos, (double) cpuNanos / (double) nanos);
            }
            stretchStartNanos = nanos;
            stretchStartCpuNanos = cpuNanos;
        } else if (nanos <= lastNanos || cpuNanos < lastCpuNanos) {
            return;
        } else {
            readings++;
            ofCgroup.add(
                    lastNanos, nanos, bucketNanos, (double) (cpuNanos - lastCpuNanos) / (double) (nanos - lastNanos));
        }
        lastNanos = nanos;
        lastCpuNanos = cpuNanos;
        if (nanos - stretchStartNanos >= SUSTAINED_NANOS) {
            busiestRead = Math.max(
                    busiestRead, (double) (cpuNanos - stretchStartCpuNanos) / (double) (nanos - stretchStartNanos));
            stretchStartNanos = nanos;
            stretchStartCpuNanos = cpuNanos;
        }
    }

    /** The higher of the two views: readings see phases within a process, and lifetimes those between readings. */
    double busiestCpus(Buckets buckets, int usableCpus) {
        // Threads that shared CPUs for part of their lives have mean rates that add up to more than there was.
        return Math.max(busiestRead, Math.min(highest(buckets, ofThreads::get), usableCpus));
    }

    double wantedCpus(Buckets buckets) {
        return highest(buckets, bucket -> ofThreads.get(bucket) + waiting.get(bucket));
    }

    private static double highest(Buckets buckets, IntToDoubleFunction cpuNanosIn) {
        int window =
                (int) Math.min(buckets.count(), (SUSTAINED_NANOS + buckets.widthNanos() - 1) / buckets.widthNanos());
        double busiest = 0;
        double cpuNanos = 0;
        double nanos = 0;
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            cpuNanos += cpuNanosIn.applyAsDouble(bucket);
            nanos += buckets.lengthNanos(bucket);
            if (bucket >= window) {
                cpuNanos -= cpuNanosIn.applyAsDouble(bucket - window);
                nanos -= buckets.lengthNanos(bucket - window);
            }
            if (bucket >= window - 1) {
                busiest = Math.max(
                        busiest, cpuNanos / Math.max(nanos, (double) Math.min(SUSTAINED_NANOS, buckets.endNanos())));
            }
        }
        return busiest;
    }

    double busyCpus(int bucket, Buckets buckets) {
        return (readings >= READINGS_FOR_A_TIMELINE ? ofCgroup : ofThreads).get(bucket) / buckets.lengthNanos(bucket);
    }

    /** A copy takes no more readings. */
    CpuLoad copy() {
        return with(ofThreads.copy(), ofCgroup.copy(), waiting.copy(), readings, busiestRead);
    }

    Saved save() {
        return new Saved(ofThreads.save(), ofCgroup.save(), waiting.save(), readings, busiestRead);
    }

    static CpuLoad restore(Saved saved) {
        return with(
                Series.restore(saved.ofThreads()),
                Series.restore(saved.ofCgroup()),
                saved.waiting() == null ? new Series() : Series.restore(saved.waiting()),
                saved.readings(),
                saved.busiestRead());
    }

    private static CpuLoad with(Series ofThreads, Series ofCgroup, Series waiting, long readings, double busiestRead) {
        CpuLoad load = new CpuLoad(ofThreads, ofCgroup, waiting);
        load.readings = readings;
        load.busiestRead = busiestRead;
        return load;
    }
}
