package org.jobtally.sensor.memory;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jspecify.annotations.Nullable;

/**
 * The triggers of cgroup v2, which has no usage thresholds. A job cannot gain memory without time in the kernel, so one
 * timer polls system time. It goes from the top down: on a quiet node the jobs' common parent answers for all, and a
 * quiet job answers for its steps.
 */
final class SystemTimeTriggers {
    private static final long PERIOD_MILLIS = 200;
    /** Past it, a trigger waits for a later period, which can loosen its bound. */
    private static final int MAX_READS_PER_PERIOD = 65;

    private static final long UNKNOWN = -1;

    private final ScheduledExecutorService loop;
    /** The one that has waited longest for a read comes first. */
    private final Set<SystemTimeTrigger> triggers = new LinkedHashSet<>();
    /** The system times read in this period. */
    private final Map<Path, Long> polled = new HashMap<>();

    private @Nullable Future<?> timer;

    SystemTimeTriggers(ScheduledExecutorService loop) {
        this.loop = loop;
    }

    /** @param levels how far above the cgroup the jobs' common parent is */
    Trigger.Setter setter(Cgroup cgroup, int levels) {
        return new Trigger.Setter() {
            @Override
            public boolean isQuiet(MemoryReading before, MemoryReading now, long roomBytes) {
                Long gained = MemoryReading.rise(
                        before.flows().gainedBytes(), now.flows().gainedBytes());
                return gained != null && gained < roomBytes / 4;
            }

            @Override
            public CompletableFuture<Trigger> set(MemoryReading now, long roomBytes, Runnable fired) {
                // Half the room is left for the page faults that come with system time.
                long allowedNanos = roomBytes / 2 / MemoryReader.BYTES_PER_SYSTEM_NANO;
                SystemTimeTrigger trigger =
                        new SystemTimeTrigger(cgroup.directories().get(0), levels, allowedNanos, fired);
                triggers.add(trigger);
                if (timer == null) {
                    timer = loop.scheduleWithFixedDelay(
                            SystemTimeTriggers.this::poll, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
                }
                return CompletableFuture.completedFuture(trigger);
            }
        };
    }

    private void poll() {
        if (triggers.isEmpty() && timer != null) {
            timer.cancel(false);
            timer = null;
        }
        polled.clear();
        long startNanos = System.nanoTime();
        for (SystemTimeTrigger trigger : List.copyOf(triggers)) {
            int reads = polled.size();
            long spentNanos = trigger.spentAtMost(0);
            if (spentNanos >= trigger.allowedNanos) {
                trigger.fired.run();
            } else if (spentNanos != UNKNOWN) {
                trigger.knownQuietNanos = startNanos;
            }
            if (spentNanos != UNKNOWN && polled.size() > reads && triggers.remove(trigger)) {
                triggers.add(trigger);
            }
        }
    }

    private static long systemNanos(Path directory) {
        return Objects.requireNonNullElse(Cgroup.v2(directory).systemNanos(), UNKNOWN);
    }

    private final class SystemTimeTrigger implements Trigger {
        /** From the common parent down to the cgroup itself. */
        private final Path[] path;
        /** For each of those, its system time when last the one beneath it was asked, and what had been spent by then. */
        private final long[] marks;

        private final long[] spentAtMark;
        private final long allowedNanos;
        private final Runnable fired;
        private long knownQuietNanos = System.nanoTime();

        SystemTimeTrigger(Path directory, int levels, long allowedNanos, Runnable fired) {
            this.allowedNanos = allowedNanos;
            this.fired = fired;
            path = new Path[levels + 1];
            marks = new long[levels + 1];
            spentAtMark = new long[levels + 1];
            for (int level = 0; level <= levels; level++) {
                path[level] = directory.resolve("../".repeat(levels - level)).normalize();
                marks[level] = level == levels ? systemNanos(directory) : UNKNOWN;
            }
        }

        /** The system time used since it was set; unknown if that takes more reads than this period has left. */
        long spentAtMost(int level) {
            if (polled.size() >= MAX_READS_PER_PERIOD && !polled.containsKey(path[level])) {
                return UNKNOWN;
            }
            long now = polled.computeIfAbsent(path[level], SystemTimeTriggers::systemNanos);
            boolean known = marks[level] != UNKNOWN && now >= marks[level];
            long spent = known ? spentAtMark[level] + now - marks[level] : allowedNanos;
            if (spent >= allowedNanos && level + 1 < path.length) {
                spent = spentAtMost(level + 1);
                marks[level] = spent == UNKNOWN ? UNKNOWN : now;
                spentAtMark[level] = spent;
            }
            return spent;
        }

        @Override
        public boolean covers(MemoryReading now) {
            return true;
        }

        @Override
        public Interval interval(MemoryReading now) {
            return Interval.unwatchedFor(System.nanoTime() - knownQuietNanos);
        }

        @Override
        public void close() {
            triggers.remove(this);
        }
    }
}
