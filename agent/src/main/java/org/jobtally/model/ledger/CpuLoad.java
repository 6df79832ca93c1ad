package org.jobtally.model.ledger;

/** How many CPUs a job kept busy over time, by its threads' lifetimes and by readings of its cgroup. */
final class CpuLoad {
    private static final long SUSTAINED_NANOS = 1_000_000_000;
    private static final int READINGS_FOR_A_TIMELINE = 8;

    record Saved(Series.Saved ofThreads, Series.Saved ofCgroup, long readings, double busiestRead) {}

    final Series ofThreads;
    final Series ofCgroup;

    private long readings;
    private double busiestRead;
    private boolean reading;
    private long lastNanos;
    private long lastCpuNanos;
    private long stretchStartNanos;
    private long stretchStartCpuNanos;

    CpuLoad(Series ofThreads, Series ofCgroup) {
        this.ofThreads = ofThreads;
        this.ofCgroup = ofCgroup;
    }

    void read(long nanos, long cpuNanos, long bucketNanos) {
        if (!reading) {
            reading = true;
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
        int window =
                (int) Math.min(buckets.count(), (SUSTAINED_NANOS + buckets.widthNanos() - 1) / buckets.widthNanos());
        double busiest = 0;
        double cpuNanos = 0;
        double nanos = 0;
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            cpuNanos += ofThreads.get(bucket);
            nanos += buckets.lengthNanos(bucket);
            if (bucket >= window) {
                cpuNanos -= ofThreads.get(bucket - window);
                nanos -= buckets.lengthNanos(bucket - window);
            }
            if (bucket >= window - 1) {
                busiest = Math.max(
                        busiest, cpuNanos / Math.max(nanos, (double) Math.min(SUSTAINED_NANOS, buckets.endNanos())));
            }
        }
        // Threads that shared CPUs for part of their lives have mean rates that add up to more than there was.
        return Math.max(busiestRead, Math.min(busiest, usableCpus));
    }

    double busyCpus(int bucket, Buckets buckets) {
        return (readings >= READINGS_FOR_A_TIMELINE ? ofCgroup : ofThreads).get(bucket) / buckets.lengthNanos(bucket);
    }

    /** A copy takes no more readings. */
    CpuLoad copy() {
        return with(ofThreads.copy(), ofCgroup.copy(), readings, busiestRead);
    }

    Saved save() {
        return new Saved(ofThreads.save(), ofCgroup.save(), readings, busiestRead);
    }

    static CpuLoad restore(Saved saved) {
        return with(
                Series.restore(saved.ofThreads()),
                Series.restore(saved.ofCgroup()),
                saved.readings(),
                saved.busiestRead());
    }

    private static CpuLoad with(Series ofThreads, Series ofCgroup, long readings, double busiestRead) {
        CpuLoad load = new CpuLoad(ofThreads, ofCgroup);
        load.readings = readings;
        load.busiestRead = busiestRead;
        return load;
    }
}
