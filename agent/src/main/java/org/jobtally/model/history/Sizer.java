package org.jobtally.model.history;

import org.jobtally.model.history.PastRun.Result;
import org.jobtally.support.Sizes;

/** Sizes a group's next run. It takes runs in any order, and does not grow with their number. */
public final class Sizer {
    private static final long SLACK_BYTES = 100 * Sizes.MIB;
    private static final long SLACK_SECONDS = 300;
    /** Nodes differ in speed, and so does a shared file system from day to day. */
    private static final double TIME_FACTOR = 1.5;
    /** A request that is at most this many times what is needed is not worth a change. */
    private static final double FITTING_MEMORY = 1.1;

    private static final double FITTING_TIME = 1.5;

    final Spread memory = new Spread();
    final Spread time = new Spread();

    /** For requests per CPU, under which a node's memory follows its number of tasks. */
    private final Spread taskMemory = new Spread();

    private final long floorBytes;
    private int cpus;
    private int runsWithCpus;

    public Sizer(long floorBytes) {
        this.floorBytes = floorBytes;
    }

    public void add(JobRow row) {
        add(PastRun.of(row, ResourceRequest.of(row)));
    }

    void add(PastRun run) {
        add(memory, run.result(), Result.OUT_OF_MEMORY, (double) run.bytes());
        add(taskMemory, run.result(), Result.OUT_OF_MEMORY, (double) run.bytes() / tasks(run.request()));
        add(time, run.showsTime() ? run.result() : Result.PARTIAL, Result.TIMEOUT, run.runSeconds());
        if (run.result() == Result.TIMEOUT) {
            time.killedAt((double) run.request().seconds());
        }
        cpus = Math.max(cpus, run.cpus());
        runsWithCpus += run.result() == Result.WHOLE && run.cpus() > 0 ? 1 : 0;
    }

    private static void add(Spread spread, Result result, Result kill, double value) {
        if (result == Result.WHOLE) {
            spread.add(value);
        } else if (result == kill) {
            spread.killedAt(value);
        } else {
            spread.atLeast(value);
        }
    }

    /** The runs that show their whole need. */
    public int runs() {
        return memory.runs;
    }

    /** The request to make in place of that one. A part that should stay is as it was. */
    public ResourceRequest next(ResourceRequest asked) {
        int nextCpus = runsWithCpus >= Spread.LEAST_RUNS ? cpus : asked.cpus();
        double seconds = time.size((double) asked.seconds(), TIME_FACTOR, SLACK_SECONDS);
        long nextSeconds = stays(asked.seconds(), seconds, FITTING_TIME) ? asked.seconds() : roundUpTime(seconds);
        if (asked.perCpuBytes() == 0) {
            long bytes = bytes(memory, asked.bytes());
            return new ResourceRequest(bytes, 0, nextSeconds, nextCpus, asked.tasks());
        }
        // Slurm charges for a whole core's CPUs, which may be more than were asked for.
        long charged = Math.max(Math.max(1, asked.cpus()), asked.bytes() / asked.perCpuBytes() / tasks(asked));
        long taskBytes = bytes(taskMemory, asked.perCpuBytes() * charged);
        long divisor = nextCpus == asked.cpus() ? charged : nextCpus;
        long perCpuBytes = taskBytes == asked.perCpuBytes() * divisor
                ? asked.perCpuBytes()
                : roundUp((double) taskBytes / divisor);
        return new ResourceRequest(taskBytes * tasks(asked), perCpuBytes, nextSeconds, nextCpus, asked.tasks());
    }

    private long bytes(Spread spread, long asked) {
        double bytes = spread.size((double) asked, 1, SLACK_BYTES);
        // The floor is no reason to ask for more than has sufficed.
        double floored = Math.max(bytes, (double) (asked >= bytes ? Math.min(asked, floorBytes) : floorBytes));
        if (bytes == 0 || stays(asked, floored, FITTING_MEMORY)) {
            return asked;
        }
        return bytes <= floorBytes ? floorBytes : roundUp(bytes);
    }

    private static boolean stays(long asked, double size, double fitting) {
        return asked >= size && asked <= fitting * size;
    }

    private static int tasks(ResourceRequest request) {
        return Math.max(1, request.tasks());
    }

    /** Whole GiB as they are, or else three digits: two would add up to a tenth, which is more than many a margin. */
    private static long roundUp(double bytes) {
        long mib = (long) Math.ceil(Math.min(bytes, 0x1p60) / Sizes.MIB);
        long step = mib > 100_000 || mib % 1024 == 0 ? 1024 : mib > 10_000 ? 100 : 10;
        return (mib + step - 1) / step * step * Sizes.MIB;
    }

    private static long roundUpTime(double seconds) {
        long step = seconds > 10 * 3600 ? 3600 : 300;
        return (long) Math.ceil(Math.min(seconds, 0x1p40) / step) * step;
    }
}
