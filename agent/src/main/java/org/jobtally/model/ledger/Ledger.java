package org.jobtally.model.ledger;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.OomVictim;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** One job's processes and readings on one node, in bounded memory. Times are nanoseconds from the job's start. */
public final class Ledger {
    /** The step that adds up those past the scheduler's bound. */
    public static final String OTHER_STEPS = "other";

    /** Further commands add up as "other". */
    static final int MAX_COMMANDS = 200;
    /** Kept back for large or long processes, so that a storm of names cannot push the real work into "other". */
    static final int RESERVED_COMMANDS = 50;

    private static final long NOTABLE_RSS_BYTES = 64 * Sizes.MIB;
    private static final long NOTABLE_NANOS = 1_000_000_000;
    /** Above the ended steps that keep their names and those that can run at once. */
    private static final int MAX_STEPS = 8192;

    /** A first reading that comes this soon stands for the time before it. */
    private static final long PROMPT_READING_NANOS = 2_000_000_000;

    private static final long FIRST_BUCKET_NANOS = 1_000_000;

    /** The stored form, part of a checkpoint. */
    public record Saved(
            long bucketNanos,
            long endNanos,
            Sums.Saved total,
            List<CommandTally.Saved> commands,
            List<Sums.Saved> steps,
            Series.Saved anyNanos,
            Series.Saved workNanos,
            Series.Saved needByteNanos,
            CpuLoad.Saved cpu,
            @Nullable OomVictim largestKilled,
            Suspensions.@Nullable Saved suspensions,
            @Nullable List<ProcessExit> exits) {}

    public record StepTotal(long processes, long cpuNanos, long peakRssBytes) {}

    final Map<String, CommandTally> commands = new HashMap<>();
    final Sums total;
    /** When any process ran, and when any that is no launcher did. */
    final Coverage any;

    final Coverage work;
    final Series needByteNanos;
    final CpuLoad cpu;
    final Suspensions suspensions = new Suspensions();

    @Nullable
    Long cgroupPeakBytes;

    private final Launchers launchers;
    private final NamedSums steps = new NamedSums(MAX_STEPS);
    private final TaskPeaks tasks = new TaskPeaks(MAX_STEPS);
    private final Exits exits = new Exits();
    private UnreadExits sinceReading = new UnreadExits();
    /** From the last reading of the job's previous cgroup to the first of its present one. */
    private UnreadExits lastGap = new UnreadExits().endAt(0);

    private long earlierGapsBytes;
    private @Nullable ConcurrentPeak concurrent = new ConcurrentPeak();
    private @Nullable OomVictim largestKilled;
    private long bucketNanos = FIRST_BUCKET_NANOS;
    private long endNanos;
    private long lastNeedNanos;
    private long previousNeedNanos;
    private long lastNeedBytes;

    public Ledger(Set<String> launchers) {
        this(
                launchers,
                new Sums(),
                new Coverage(new Series()),
                new Coverage(new Series()),
                new Series(),
                new CpuLoad(new Series(), new Series(), new Series()));
    }

    private Ledger(Set<String> launchers, Sums total, Coverage any, Coverage work, Series needByteNanos, CpuLoad cpu) {
        this.launchers = new Launchers(launchers);
        this.total = total;
        this.any = any;
        this.work = work;
        this.needByteNanos = needByteNanos;
        this.cpu = cpu;
    }

    /** Adds a process, of whose CPU time {@code threadCpuNanos} already came through {@link #addThread}. */
    public void add(ProcessFigures process, long threadCpuNanos) {
        long from = Math.max(0, process.startOffsetNanos);
        long to = Math.max(from, process.startOffsetNanos + process.elapsedNanos);
        extendTo(to);
        CommandTally command = tallyFor(process);
        boolean launcher = launchers.includes(process);
        command.add(process, launcher, from, to, bucketNanos);
        tasks.add(process);
        exits.add(process, launcher, from, to);
        cpu.addWait(process, from, to, bucketNanos);
        total.addOnce(process);
        Sums step = steps.getOrAdd(process.step);
        if (step != null) {
            step.addOnce(process);
        }
        any.add(from, to, bucketNanos);
        if (!launcher) {
            work.add(from, to, bucketNanos);
        }
        addThread(process.startOffsetNanos, to, process.cpuNanos() - threadCpuNanos);
        // A record can come after the next reading.
        if (lastNeedBytes > 0 && (from > lastNeedNanos || (from > previousNeedNanos && to < lastNeedNanos))) {
            needByteNanos.add(from, to, bucketNanos, (double) process.ownRssBytes());
        }
        long addedBytes = process.peakRssBytes - process.inheritedRssBytes;
        if (concurrent != null) {
            concurrent.add(from, to, addedBytes, bucketNanos);
        }
        if (process.exited) {
            sinceReading.add(from, to, addedBytes);
            lastGap.add(from, to, addedBytes);
        }
        if (process.signal() == 9 && (largestKilled == null || process.peakRssBytes > largestKilled.peakRssBytes())) {
            largestKilled = new OomVictim(process.command, process.pid, process.peakRssBytes);
        }
    }

    /** Places CPU time within a thread's own life, which shows a short parallel phase of a long process. */
    public void addThread(long fromNanos, long toNanos, long cpuNanos) {
        if (toNanos > fromNanos && cpuNanos > 0) {
            extendTo(toNanos);
            cpu.ofThreads.add(
                    Math.max(0, fromNanos), toNanos, bucketNanos, (double) cpuNanos / (double) (toNanos - fromNanos));
        }
    }

    /** A reading of the memory needed. It holds until the next, which comes soon after any change. */
    public void readNeed(long nanos, long bytes) {
        // Zero stands for no reading: before a job that was found running, and while the agent was away.
        boolean isPrompt = lastNeedBytes == 0 && nanos - lastNeedNanos <= PROMPT_READING_NANOS;
        lastNeedBytes = isPrompt ? Math.max(1, bytes) : lastNeedBytes;
        holdNeedUntil(nanos);
        lastNeedBytes = Math.max(1, bytes);
    }

    private void holdNeedUntil(long nanos) {
        extendTo(nanos);
        needByteNanos.add(lastNeedNanos, nanos, bucketNanos, (double) lastNeedBytes);
        previousNeedNanos = lastNeedNanos;
        lastNeedNanos = Math.max(lastNeedNanos, nanos);
    }

    /**
     * The cgroup's peak holds all that happened in it until this moment.
     *
     * @param first whether it is this cgroup's first reading, which tells nothing of the job's cgroup before it
     */
    public void readPeak(long nanos, long unmappedSharedBytes, boolean first) {
        if (first) {
            earlierGapsBytes = peakBetweenCgroupsBytes();
            lastGap = sinceReading.copy().endAt(nanos);
        }
        sinceReading.startAt(nanos, unmappedSharedBytes);
    }

    /** The job turns out to have begun this much earlier, so its readings came that much later in it. */
    public void backdate(long nanos) {
        sinceReading.delay(nanos);
        lastGap.delay(nanos);
    }

    /** Takes the memory in use from the readings, where there are any. Null, without a cgroup's peak, does not. */
    public void useReadings(@Nullable Long peakBytes) {
        cgroupPeakBytes = peakBytes;
    }

    public void readCpu(long nanos, long cpuNanos) {
        extendTo(nanos);
        cpu.read(nanos, cpuNanos, bucketNanos);
    }

    /** Says whether the job is suspended from this moment on, and returns whether that is a change. */
    public boolean suspended(long nanos, boolean suspended) {
        if (suspended == suspensions.isOpen()) {
            return false;
        }
        extendTo(nanos);
        suspensions.set(nanos, suspended, bucketNanos);
        return true;
    }

    public boolean hasRoomForStep() {
        return steps.hasRoom();
    }

    public void foldStepsBut(Set<String> kept) {
        steps.foldBut(kept, OTHER_STEPS);
    }

    /** Stops keeping what only {@link #concurrentPeakBytes} needs, since a cgroup gives the peak. */
    public void forgetConcurrentPeak() {
        concurrent = null;
    }

    public @Nullable Long concurrentPeakBytes() {
        return concurrent == null || total.processes == 0 ? null : concurrent.bytes(bucketNanos);
    }

    /** What the processes that ended after the last reading may have held together. */
    public long peakSinceReadingBytes() {
        return sinceReading.peakBytes(bucketNanos);
    }

    /** The same for those that ended after one cgroup's last reading, and before the next one's first. */
    public long peakBetweenCgroupsBytes() {
        return Math.max(earlierGapsBytes, lastGap.peakBytes(bucketNanos));
    }

    /** The latest moment that it holds. */
    public long endNanos() {
        return endNanos;
    }

    public long processes() {
        return total.processes;
    }

    public long cpuNanos() {
        return total.cpuNanos;
    }

    public long largestProcessBytes() {
        return total.peakRssBytes;
    }

    public Activity activity() {
        return total.activity();
    }

    public List<ProcessExit> exits() {
        return exits.list();
    }

    public @Nullable OomVictim largestKilled() {
        return largestKilled;
    }

    public @Nullable Long taskPeakBytes(String step) {
        return tasks.largestBytes(step);
    }

    public @Nullable StepTotal step(String name) {
        Sums sums = steps.get(name);
        return sums == null ? null : new StepTotal(sums.processes, sums.cpuNanos, sums.peakRssBytes);
    }

    /** Draws the balance at a moment, or at the latest that it holds if that is later. Waste needs both sizes. */
    public Balance balance(long nanos, @Nullable Long requestedBytes, @Nullable Long peakBytes) {
        holdNeedUntil(Math.max(nanos, endNanos));
        suspensions.set(endNanos, suspensions.isOpen(), bucketNanos);
        return new Balance(this, new Buckets(bucketNanos, endNanos), requestedBytes, peakBytes);
    }

    /** A copy to add the running processes to. */
    public Ledger copy() {
        Ledger copy =
                new Ledger(launchers.listed(), total.copy(), any.copy(), work.copy(), needByteNanos.copy(), cpu.copy());
        for (CommandTally command : commands.values()) {
            copy.commands.put(command.name, command.copy());
        }
        copy.steps.restore(steps.save());
        tasks.copyTo(copy.tasks);
        copy.concurrent = concurrent == null ? null : concurrent.copy();
        copy.sinceReading = sinceReading.copy();
        copy.lastGap = lastGap.copy();
        copy.earlierGapsBytes = earlierGapsBytes;
        copy.suspensions.restore(suspensions.save());
        copy.largestKilled = largestKilled;
        copy.exits.restore(exits.list());
        copy.bucketNanos = bucketNanos;
        copy.endNanos = endNanos;
        copy.lastNeedNanos = lastNeedNanos;
        copy.lastNeedBytes = lastNeedBytes;
        return copy;
    }

    public Saved save() {
        return new Saved(
                bucketNanos,
                endNanos,
                total.save(""),
                commands.values().stream().map(CommandTally::save).toList(),
                steps.save(),
                any.nanos().save(),
                work.nanos().save(),
                needByteNanos.save(),
                cpu.save(),
                largestKilled,
                suspensions.save(),
                exits.list());
    }

    /** Throws {@link IllegalArgumentException} for a form that {@link #save} cannot have made. */
    public static Ledger restore(Saved saved, Set<String> launchers) {
        if (saved.bucketNanos() < FIRST_BUCKET_NANOS || saved.endNanos() / saved.bucketNanos() > Series.MAX_BUCKETS) {
            throw new IllegalArgumentException("the ledger's buckets do not cover its time");
        }
        Ledger ledger = new Ledger(
                launchers,
                Sums.restore(saved.total()),
                new Coverage(Series.restore(saved.anyNanos())),
                new Coverage(Series.restore(saved.workNanos())),
                Series.restore(saved.needByteNanos()),
                CpuLoad.restore(saved.cpu()));
        for (CommandTally.Saved command : saved.commands()) {
            ledger.commands.put(command.sums().name(), CommandTally.restore(command));
        }
        ledger.steps.restore(saved.steps());
        ledger.tasks.stop();
        ledger.suspensions.restore(saved.suspensions());
        ledger.largestKilled = saved.largestKilled();
        ledger.exits.restore(saved.exits());
        ledger.bucketNanos = saved.bucketNanos();
        ledger.endNanos = saved.endNanos();
        ledger.lastNeedNanos = saved.endNanos();
        return ledger;
    }

    private CommandTally tallyFor(ProcessFigures process) {
        CommandTally known = commands.get(process.command);
        if (known != null) {
            return known;
        }
        boolean notable = process.peakRssBytes >= NOTABLE_RSS_BYTES || process.elapsedNanos >= NOTABLE_NANOS;
        boolean room = commands.size() < MAX_COMMANDS + (notable ? RESERVED_COMMANDS : 0);
        String name = room ? process.command : CommandUse.OTHER;
        CommandTally tally = commands.get(name);
        if (tally == null) {
            tally = new CommandTally(name);
            commands.put(name, tally);
        }
        return tally;
    }

    private void extendTo(long nanos) {
        endNanos = Math.max(endNanos, nanos);
        while ((endNanos - 1) / bucketNanos >= Series.MAX_BUCKETS) {
            bucketNanos *= 2;
            for (CommandTally command : commands.values()) {
                command.halve();
            }
            any.nanos().halve();
            work.nanos().halve();
            needByteNanos.halve();
            suspensions.nanos().halve();
            cpu.ofThreads.halve();
            cpu.ofCgroup.halve();
            cpu.waiting.halve();
            if (concurrent != null) {
                concurrent.restByteNanos.halve();
            }
        }
    }
}
