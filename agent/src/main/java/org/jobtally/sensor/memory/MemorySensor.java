package org.jobtally.sensor.memory;

import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.cgroup.IntervalPeak;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.Figure;
import org.jobtally.model.Known;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.SensorTarget;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * The memory of a job or step. Between samples it reads by itself: on a timer while the memory changes, as often as
 * keeps the bound tight, and not at all while a trigger is set. A late reading makes the bound looser, not lower.
 */
final class MemorySensor implements Sensor {
    private static final long MIN_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long MAX_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** About a second, for a scheduler that makes the directories one by one. Then only samples look again. */
    private static final int MAX_FAILED_READINGS = 12;

    /** With less cache than this, the high-water mark of the cgroup's whole life is a tight bound. */
    private static final long NOTABLE_CACHE_BYTES = 16 << 20;
    /** The writes of a process that lived longer were seen by a reading. */
    private static final long SHORT_LIFE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final MemorySensors node;
    private final SensorTarget target;
    /** The sensor of the whole job, if this is a step's. */
    private final @Nullable MemorySensor job;

    private final Set<MemorySensor> steps = new LinkedHashSet<>();
    private final ReadingBudget budget;
    private final MemoryReader reader;
    private final PeakBound bound;
    private final Trigger.Setter setter;
    private final Starvation starvation;
    /** The whole job's, also for a step. */
    private final FileReuse files;

    private @Nullable IntervalPeak intervalPeak;
    private boolean triedIntervalPeak;
    private @Nullable Future<?> timer;
    private @Nullable Trigger trigger;
    private @Nullable MemoryReading last;
    private @Nullable RuntimeException failure;
    private @Nullable Long swapPeakBytes;
    private long lastNanos;
    private long intervalNanos = MIN_INTERVAL_NANOS;
    private int failedReadings;
    private boolean settingTrigger;
    private boolean closed;

    MemorySensor(MemorySensors node, SensorTarget target, @Nullable MemorySensor job) {
        this.node = node;
        this.target = target;
        this.job = job;
        budget = job == null ? node.jobBudget : node.stepBudget;
        JobReader processes = target.job.newReader();
        Runnable grew = () -> node.loop.executor().execute(guarded(this::readAndPlan));
        reader = new MemoryReader(
                target.cgroup,
                node.memory,
                node::hugeBytesAllocated,
                new MappedFiles(target.cgroup, processes, grew),
                new LazyPages(target.cgroup, ProcFiles.SYSTEM, processes, grew));
        starvation = new Starvation(target.cgroup);
        files = job == null ? new FileReuse(target, node.memory) : job.files;
        // A step's own limit can be a small part of the request, so only its need sets how tight its bound must be.
        bound = job == null
                ? new PeakBound(target.fresh, target.job::requestBytes)
                : new PeakBound(job.target.fresh, () -> 0);
        setter = node.triggers(target.cgroup, job == null ? 1 : 2);
    }

    @Override
    public boolean read(boolean idle) {
        if (idle && trigger != null && last != null) {
            target.job.memoryNeeded(last.needBytes());
            return true;
        }
        guarded(this::readAndPlan).run();
        if (failure != null) {
            throw failure;
        }
        if (job != null && exceeds(job)) {
            job.guarded(job::readAndPlan).run();
        }
        boolean found = failedReadings == 0 && !closed;
        if (found && !idle) {
            sample();
        }
        return found;
    }

    @Override
    public void glance(boolean idle) {
        if (!idle && trigger != null) {
            guarded(this::readAndPlan).run();
        } else {
            read(true);
        }
    }

    /** What changes too slowly, or costs too much, to be part of every reading. */
    private void sample() {
        starvation.sample();
        if (node.memory.statLagBytes(Integer.MAX_VALUE) > NodeMemory.LEAST_LAG_BYTES) {
            BitSet cpus = target.cgroup.cpuset();
            bound.allowLag(node.memory.statLagBytes(cpus == null ? Integer.MAX_VALUE : cpus.cardinality()));
        }
        if (job == null) {
            files.look(starvation.isRefaulting() || steps.stream().anyMatch(step -> step.starvation.isRefaulting()));
        }
    }

    @Override
    public void exited(ProcessFigures process) {
        files.exited(process);
        long unstoredBytes = process.writeCallBytes - process.writeBytes;
        if (unstoredBytes >= NodeMemory.LEAST_LAG_BYTES && process.elapsedNanos < SHORT_LIFE_NANOS) {
            bound.mayHaveShared(unstoredBytes);
            steps.forEach(step -> step.bound.mayHaveShared(unstoredBytes));
        }
    }

    @Override
    public Usage usage() {
        if (failure != null || (job != null && job.failure != null)) {
            return Usage.UNKNOWN;
        }
        Usage own = bound.usage()
                .with(starvation.usage(files))
                .with(Figure.SWAP_PEAK_BYTES, swapPeakBytes)
                .with(Figure.REUSED_FILE_BYTES, last == null || job != null ? null : Long.valueOf(files.bytes()));
        return job != null && exceeds(job) ? own.with(Figure.PEAK_BYTES, job.bound.peakBytes()) : own;
    }

    @Override
    public @Nullable Sensor openStep(SensorTarget step) {
        if (step.cgroup.equals(target.cgroup)) {
            // A scheduler without steps: the job's own readings are all there is.
            return null;
        }
        MemorySensor sensor = new MemorySensor(node, step, this);
        steps.add(sensor);
        return sensor;
    }

    @Override
    public void close() {
        closed = true;
        stopTimer();
        dropTrigger();
        if (intervalPeak != null) {
            intervalPeak.close();
        }
        List.copyOf(steps).forEach(MemorySensor::close);
        if (job != null) {
            job.steps.remove(this);
        }
    }

    private boolean exceeds(MemorySensor other) {
        return Objects.requireNonNullElse(bound.peakBytes(), 0L)
                > Objects.requireNonNullElse(other.bound.peakBytes(), Long.MAX_VALUE);
    }

    /** For what runs outside {@link #read}, which then throws the failure. */
    private Runnable guarded(Runnable task) {
        return () -> {
            try {
                if (!closed) {
                    task.run();
                }
            } catch (RuntimeException e) {
                failure = e;
                close();
            }
        };
    }

    private void readAndPlan() {
        MemoryReading before = last;
        MemoryReading now = take();
        // No trigger fires when pages that were given back are used again.
        boolean watchable = now != null && now.lazyBytes() == 0;
        if (trigger != null && (now == null || !watchable || !trigger.covers(now))) {
            dropTrigger();
        }
        if (trigger != null || failedReadings >= MAX_FAILED_READINGS) {
            stopTimer();
            return;
        }
        startTimer();
        if (before != null
                && now != null
                && watchable
                && !settingTrigger
                && setter.isQuiet(before, now, bound.roomBytes())) {
            settingTrigger = true;
            CompletableFuture<Trigger> setting = setter.set(now, bound.roomBytes(), guarded(this::fired));
            boolean atOnce = setting.isDone();
            var unused = setting.whenComplete((ready, refusal) -> {
                settingTrigger = false;
                guarded(() -> adopt(ready, refusal, atOnce)).run();
                if (ready != null && !ready.equals(trigger)) {
                    ready.close();
                }
            });
        }
    }

    private @Nullable MemoryReading take() {
        long beganNanos = System.nanoTime();
        Long highestBytes = intervalPeak == null ? null : intervalPeak.takeBytes();
        MemoryReading now = reader.read();
        if (now == null || !target.stillExists("memory")) {
            failedReadings++;
            intervalNanos = Math.min(2 * intervalNanos, MAX_INTERVAL_NANOS);
            return null;
        }
        boolean missedReading = failedReadings > 0;
        failedReadings = 0;
        swapPeakBytes = Known.larger(swapPeakBytes, reader.swapPeakBytes());
        long nanos = System.nanoTime();
        Interval interval = trigger == null ? Interval.unwatchedFor(nanos - lastNanos) : trigger.interval(now);
        // A new high is exact as it is, and is still right if another program's reset has spoiled this one.
        boolean sameHigh = last != null && Objects.equals(last.highWaterBytes(), now.highWaterBytes());
        double stretch = bound.add(now, interval.upTo(sameHigh && !missedReading ? highestBytes : null));
        starvation.add(now);
        if (!triedIntervalPeak && now.droppableBytes() > NOTABLE_CACHE_BYTES) {
            triedIntervalPeak = true;
            intervalPeak = IntervalPeak.open(target.cgroup);
        }
        if (job == null) {
            files.add(now);
            target.job.memoryNeeded(now.needBytes());
            target.job.peakRead(beganNanos, reader.unmappedSharedBytes(), last == null);
            steps.forEach(step -> step.bound.limitTo(bound));
        } else {
            files.addOfStep(now);
            stretch = bound.isNear(job.bound) ? Double.POSITIVE_INFINITY : stretch;
        }
        double affordable = last == null ? 0 : Math.min(Math.max(1, nanos - lastNanos) * stretch, 2.0 * intervalNanos);
        intervalNanos = Math.max(MIN_INTERVAL_NANOS, Math.min(MAX_INTERVAL_NANOS, (long) affordable));
        last = now;
        lastNanos = nanos;
        return now;
    }

    private void fired() {
        MemoryReading now = take();
        dropTrigger();
        // The length of a quiet spell says nothing of the pace that follows it.
        intervalNanos = now == null ? MAX_INTERVAL_NANOS : 2 * MIN_INTERVAL_NANOS;
        startTimer();
    }

    private void adopt(@Nullable Trigger ready, @Nullable Throwable refusal, boolean atOnce) {
        // A trigger can speak only for the time after this reading.
        MemoryReading now = atOnce ? last : take();
        if (now != null && ready != null && ready.covers(now)) {
            trigger = ready;
            bound.restFromNow();
            stopTimer();
        } else if (now != null && refusal != null && !(refusal.getCause() instanceof RejectedExecutionException)) {
            Log.warn("the kernel refuses memory thresholds, so quiet jobs are read on a timer");
        }
    }

    private void startTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
        long waitNanos = budget.grantNanos(this, intervalNanos);
        if (waitNanos > intervalNanos) {
            // So the budget bounds the open files too: to those of some twenty cgroups.
            reader.rest();
        } else if (intervalNanos == MAX_INTERVAL_NANOS) {
            // On one clock, so that the node wakes once for all.
            waitNanos -= Math.floorMod(System.nanoTime(), waitNanos);
        }
        timer = node.loop.executor().schedule(guarded(this::readAndPlan), waitNanos, TimeUnit.NANOSECONDS);
    }

    private void stopTimer() {
        reader.rest();
        if (timer != null) {
            timer.cancel(false);
            timer = null;
            budget.release(this);
        }
    }

    private void dropTrigger() {
        if (trigger != null) {
            trigger.close();
            trigger = null;
        }
    }
}
