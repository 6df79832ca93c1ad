package org.jobtally.sensor.memory;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jobtally.sensor.JobMeter;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to read one job's memory: on a timer while it changes, as often as keeps the bound tight, and not at all
 * while an alarm stands watch. A late reading makes the bound looser, not lower. On the loop.
 */
final class MemoryWatch {
    private static final long MIN_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long MAX_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** About a second, for a scheduler that makes the directories one by one. Then only samples look again. */
    private static final int MAX_FAILED_READINGS = 10;

    private final ScheduledExecutorService loop;
    private final ReadingBudget budget;
    private final Supplier<@Nullable MemoryReading> reader;
    private final PeakBound bound;
    private final Alarm.Setter setter;

    private JobMeter.@Nullable NeedListener listener;
    private @Nullable ScheduledFuture<?> timer;
    private @Nullable Alarm alarm;
    private @Nullable MemoryReading last;
    private long lastNanos;
    private long intervalNanos = MIN_INTERVAL_NANOS;
    private int failedReadings;
    private boolean settingAlarm;

    MemoryWatch(
            ScheduledExecutorService loop,
            ReadingBudget budget,
            Supplier<@Nullable MemoryReading> reader,
            PeakBound bound,
            Alarm.Setter setter) {
        this.loop = loop;
        this.budget = budget;
        this.reader = reader;
        this.bound = bound;
        this.setter = setter;
    }

    void start(JobMeter.NeedListener listener) {
        this.listener = listener;
        read();
    }

    /** Reads now, and plans the next reading. */
    void read() {
        MemoryReading before = last;
        MemoryReading now = take();
        if (alarm != null && (now == null || !alarm.covers(now))) {
            dropAlarm();
        }
        if (alarm != null || listener == null || failedReadings >= MAX_FAILED_READINGS) {
            stopTimer();
            return;
        }
        startTimer();
        if (before != null && now != null && !settingAlarm && setter.isQuiet(before, now, bound.roomBytes())) {
            settingAlarm = true;
            CompletableFuture<Alarm> setting = setter.set(now, bound.roomBytes(), this::rang);
            boolean atOnce = setting.isDone();
            var unused = setting.whenComplete((ready, failure) -> alarmIsSet(ready, failure, atOnce));
        }
    }

    /** Gives the last need again, if an alarm vouches for it. */
    boolean repeatUnderAlarm() {
        if (alarm == null || last == null || listener == null) {
            return false;
        }
        listener.need(last.needBytes());
        return true;
    }

    void stop() {
        listener = null;
        stopTimer();
        dropAlarm();
    }

    private @Nullable MemoryReading take() {
        MemoryReading now = reader.get();
        if (now == null) {
            failedReadings++;
            intervalNanos = MAX_INTERVAL_NANOS;
            return null;
        }
        failedReadings = 0;
        long nanos = System.nanoTime();
        double stretch = bound.add(now, alarm == null ? Witness.unwatchedFor(nanos - lastNanos) : alarm.witness(now));
        if (last != null) {
            double affordable = Math.min(Math.max(1, nanos - lastNanos) * stretch, 2.0 * intervalNanos);
            intervalNanos = Math.max(MIN_INTERVAL_NANOS, Math.min(MAX_INTERVAL_NANOS, (long) affordable));
        }
        last = now;
        lastNanos = nanos;
        if (listener != null) {
            listener.need(now.needBytes());
        }
        return now;
    }

    private void rang() {
        MemoryReading now = take();
        dropAlarm();
        // The time of the silence says nothing of the pace that follows it.
        intervalNanos = now == null ? MAX_INTERVAL_NANOS : 2 * MIN_INTERVAL_NANOS;
        startTimer();
    }

    private void alarmIsSet(@Nullable Alarm ready, @Nullable Throwable failure, boolean atOnce) {
        settingAlarm = false;
        if (ready == null) {
            warnOf(failure);
            return;
        }
        // The alarm can speak only for the time after this reading.
        MemoryReading now = listener == null ? null : atOnce ? last : take();
        if (now != null && ready.covers(now)) {
            alarm = ready;
            stopTimer();
        } else {
            ready.close();
        }
    }

    private void warnOf(@Nullable Throwable failure) {
        Throwable cause = failure == null || failure.getCause() == null ? failure : failure.getCause();
        boolean stillThere = listener != null && take() != null;
        if (stillThere && cause != null && !(cause instanceof RejectedExecutionException)) {
            Log.warn("the kernel refuses memory thresholds, so quiet jobs are read on a timer");
        }
    }

    private void startTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = loop.schedule(this::read, budget.grantNanos(this, intervalNanos), TimeUnit.NANOSECONDS);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
            budget.release(this);
        }
    }

    private void dropAlarm() {
        if (alarm != null) {
            alarm.close();
            alarm = null;
        }
    }
}
