package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.List;
import org.jobtally.collect.naming.Executables;
import org.jobtally.kernel.proc.JobReader;
import org.jspecify.annotations.Nullable;

/** The processes of one job that are not counted yet. */
public final class JobProcesses {
    final PlacedJob account;
    /** The job that this one runs within, and which counts its processes too. */
    @Nullable
    JobProcesses outer;

    final JobReader reader;
    final Executables executables = new Executables();
    final ArrayDeque<TrackedProcess> unnamed = new ArrayDeque<>(0);
    /** The pids of the live processes that found no room in the table: at most 512 KiB. */
    final BitSet skipped = new BitSet(0);

    boolean naming;
    int size;
    int threadLinks;

    private @Nullable TrackedProcess first;
    private long arrivals;

    JobProcesses(PlacedJob account, @Nullable JobProcesses outer, JobReader reader) {
        this.account = account;
        this.outer = outer;
        this.reader = reader;
    }

    /** For all reads of the job's processes, so that a sample comes after the names that were asked for before it. */
    public JobReader reader() {
        return reader;
    }

    /** How many processes have ever joined, which tells whether an earlier look at them still covers them all. */
    public long arrivals() {
        return arrivals;
    }

    boolean isWithin(JobProcesses job) {
        for (JobProcesses at = this; at != null; at = at.outer) {
            if (at == job) {
                return true;
            }
        }
        return false;
    }

    void add(TrackedProcess process) {
        if (process.job != null) {
            process.job.remove(process);
        }
        process.job = this;
        process.nextInJob = first;
        if (first != null) {
            first.previousInJob = process;
        }
        first = process;
        size++;
        for (JobProcesses at = this; at != null; at = at.outer) {
            at.arrivals++;
        }
    }

    void remove(TrackedProcess process) {
        if (process.previousInJob == null) {
            first = process.nextInJob;
        } else {
            process.previousInJob.nextInJob = process.nextInJob;
        }
        if (process.nextInJob != null) {
            process.nextInJob.previousInJob = process.previousInJob;
        }
        size--;
        process.job = null;
        process.previousInJob = null;
        process.nextInJob = null;
    }

    void addAllTo(List<TrackedProcess> processes) {
        for (TrackedProcess process = first; process != null; process = process.nextInJob) {
            processes.add(process);
        }
    }
}
