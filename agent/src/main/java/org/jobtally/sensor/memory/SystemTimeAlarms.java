package org.jobtally.sensor.memory;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jspecify.annotations.Nullable;

/**
 * The alarms of cgroup v2, which has no usage thresholds. A job cannot gain memory without time in the kernel, so one
 * timer glances at system time. It reads the jobs' common parent first: on a quiet node that one file answers for all.
 */
final class SystemTimeAlarms {
    private static final long PERIOD_MILLIS = 200;
    private static final int MAX_GLANCES_PER_PERIOD = 64;

    private final ScheduledExecutorService loop;
    /** The one that has waited longest for a glance comes first. */
    private final Set<SystemTimeAlarm> alarms = new LinkedHashSet<>();

    private @Nullable ScheduledFuture<?> timer;

    SystemTimeAlarms(ScheduledExecutorService loop) {
        this.loop = loop;
    }

    Alarm.Setter setter(Cgroup cgroup) {
        return new Alarm.Setter() {
            @Override
            public boolean isQuiet(MemoryReading before, MemoryReading now, long roomBytes) {
                Long gained = MemoryReading.rise(before.gainedBytes(), now.gainedBytes());
                return gained != null && gained < roomBytes / 4;
            }

            @Override
            public CompletableFuture<Alarm> set(MemoryReading now, long roomBytes, Runnable ring) {
                // Half the room is left for the page faults that come with system time.
                SystemTimeAlarm alarm =
                        new SystemTimeAlarm(cgroup, roomBytes / 2 / MemoryReader.BYTES_PER_SYSTEM_NANO, ring);
                alarms.add(alarm);
                if (timer == null) {
                    timer = loop.scheduleWithFixedDelay(
                            SystemTimeAlarms.this::glance, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
                }
                return CompletableFuture.completedFuture(alarm);
            }
        };
    }

    private void glance() {
        if (alarms.isEmpty() && timer != null) {
            timer.cancel(false);
            timer = null;
        }
        long startNanos = System.nanoTime();
        Map<Path, Optional<Long>> parents = new HashMap<>();
        List<SystemTimeAlarm> due = new ArrayList<>();
        for (SystemTimeAlarm alarm : alarms) {
            Long parentNanos = parents.computeIfAbsent(
                            alarm.parent,
                            parent -> Optional.ofNullable(Cgroup.v2(parent).systemNanos()))
                    .orElse(null);
            if (!alarm.mayBeSpent(parentNanos)) {
                alarm.knownQuietNanos = startNanos;
            } else if (due.size() < MAX_GLANCES_PER_PERIOD) {
                alarm.parentNanosAtGlance = parentNanos;
                due.add(alarm);
            }
        }
        for (SystemTimeAlarm alarm : due) {
            if (alarms.remove(alarm)) {
                alarms.add(alarm);
                alarm.glance();
            }
        }
    }

    private final class SystemTimeAlarm implements Alarm {
        private final Cgroup cgroup;
        private final Path parent;
        private final @Nullable Long startNanos;
        private final long allowedNanos;
        private final Runnable ring;
        private long spentNanos;
        private long knownQuietNanos = System.nanoTime();
        private @Nullable Long parentNanosAtGlance;

        SystemTimeAlarm(Cgroup cgroup, long allowedNanos, Runnable ring) {
            this.cgroup = cgroup;
            this.parent = cgroup.directories().get(0).resolveSibling(".");
            this.startNanos = cgroup.systemNanos();
            this.allowedNanos = allowedNanos;
            this.ring = ring;
        }

        boolean mayBeSpent(@Nullable Long parentNanos) {
            Long since = MemoryReading.rise(parentNanosAtGlance, parentNanos);
            return since == null || spentNanos + since >= allowedNanos;
        }

        void glance() {
            spentNanos = Objects.requireNonNullElse(MemoryReading.rise(startNanos, cgroup.systemNanos()), allowedNanos);
            if (spentNanos >= allowedNanos) {
                ring.run();
            } else {
                knownQuietNanos = System.nanoTime();
            }
        }

        @Override
        public boolean covers(MemoryReading now) {
            return true;
        }

        @Override
        public Witness witness(MemoryReading now) {
            return Witness.unwatchedFor(System.nanoTime() - knownQuietNanos);
        }

        @Override
        public void close() {
            alarms.remove(this);
        }
    }
}
