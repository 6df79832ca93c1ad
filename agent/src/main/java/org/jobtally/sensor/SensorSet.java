package org.jobtally.sensor;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.Figure;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The open sensors of one cgroup, each of which fails alone. On the loop. */
public final class SensorSet {
    private final Sensors node;
    private final List<Slot> slots = new ArrayList<>();

    SensorSet(Sensors node) {
        this.node = node;
    }

    static SensorSet open(Sensors node, SensorTarget target) {
        SensorSet set = new SensorSet(node);
        for (Sensor.Type type : node.types()) {
            set.add(type, target, () -> type.open().apply(target));
        }
        return set;
    }

    /** Says whether the cgroup was still there: a sensor on the loop read it, and so did each that ever had. */
    public boolean read() {
        return read(false);
    }

    /** The figures so far, with no I/O. They stay after {@link #close}. */
    public Usage usage() {
        Usage usage = Usage.UNKNOWN;
        for (Slot slot : slots) {
            usage = usage.with(slot.usage());
        }
        return usage;
    }

    public void close() {
        slots.forEach(Slot::close);
    }

    boolean read(boolean routine) {
        boolean idle = false;
        boolean any = false;
        boolean lost = false;
        for (Slot slot : slots) {
            Double cpuBefore = routine ? slot.usage().get(Figure.CPU_SECONDS) : null;
            boolean found = slot.read(idle);
            idle |= cpuBefore != null && cpuBefore.equals(slot.usage().get(Figure.CPU_SECONDS));
            any |= found;
            lost |= slot.everFound && !found;
            slot.everFound |= found;
        }
        return any && !lost;
    }

    void glance() {
        boolean idle = false;
        for (Slot slot : slots) {
            Double cpuBefore = slot.usage().get(Figure.CPU_SECONDS);
            slot.glance(idle);
            idle |= cpuBefore != null && cpuBefore.equals(slot.usage().get(Figure.CPU_SECONDS));
        }
    }

    void exited(ProcessFigures process) {
        for (int i = 0; i < slots.size(); i++) {
            Slot slot = slots.get(i);
            try {
                if (slot.sensor != null) {
                    slot.sensor.exited(process);
                }
            } catch (RuntimeException e) {
                slot.fail(e);
            }
        }
    }

    SensorSet openStep(SensorTarget target) {
        SensorSet step = new SensorSet(node);
        for (Slot slot : slots) {
            Sensor sensor = slot.sensor;
            if (sensor != null) {
                step.add(slot.type, target, () -> sensor.openStep(target));
            }
        }
        return step;
    }

    CompletableFuture<Void> readsDone() {
        return CompletableFuture.allOf(slots.stream().map(slot -> slot.reading).toArray(CompletableFuture<?>[]::new));
    }

    private void add(Sensor.Type type, SensorTarget target, Supplier<@Nullable Sensor> open) {
        Slot slot = new Slot(type, target.job);
        slots.add(slot);
        try {
            slot.sensor = open.get();
        } catch (RuntimeException | LinkageError e) {
            slot.fail(e);
        }
    }

    private final class Slot {
        final Sensor.Type type;
        final JobSensors.Job job;
        final JobReader reader;

        /** Null once it has failed. */
        @Nullable
        Sensor sensor;

        CompletableFuture<?> reading = CompletableFuture.completedFuture(null);
        int readsWaiting;
        boolean everFound;
        boolean closed;

        Slot(Sensor.Type type, JobSensors.Job job) {
            this.type = type;
            this.job = job;
            reader = job.newReader();
        }

        boolean read(boolean idle) {
            Sensor open = closed ? null : sensor;
            if (open != null && type.onLoop()) {
                try {
                    return open.read(idle);
                } catch (IOException | RuntimeException | LinkageError e) {
                    fail(e);
                }
            } else if (open != null && readsWaiting < 2) {
                // One that is under way began too early to stand for this one, but one that waits behind it does.
                boolean mayRest = idle && readsWaiting == 0;
                readsWaiting++;
                reading = reader.read(() -> open.read(mayRest)).handle((found, failure) -> {
                    readsWaiting--;
                    if (failure != null && sensor != null) {
                        fail(failure);
                    }
                    return true;
                });
            }
            return false;
        }

        void glance(boolean idle) {
            if (closed || sensor == null || !type.onLoop()) {
                read(idle);
                return;
            }
            try {
                sensor.glance(idle);
            } catch (IOException | RuntimeException | LinkageError e) {
                fail(e);
            }
        }

        Usage usage() {
            try {
                return sensor == null ? Usage.UNKNOWN : sensor.usage();
            } catch (RuntimeException e) {
                fail(e);
                return Usage.UNKNOWN;
            }
        }

        void close() {
            if (sensor != null && !closed) {
                closed = true;
                Log.guarded("closing the " + type.name() + " sensor", sensor::close)
                        .run();
            }
        }

        void fail(Throwable failure) {
            close();
            sensor = null;
            everFound = false;
            String what = "the " + type.name() + " sensor failed";
            boolean explained = failure instanceof IOException || failure instanceof TimeoutException;
            job.sensorFailed(what + ": " + (explained ? failure.getMessage() : failure));
            node.countFailure(type.name());
            Log.error(what, failure);
        }
    }
}
