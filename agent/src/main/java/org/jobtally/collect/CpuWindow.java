package org.jobtally.collect;

import io.netty.util.collection.IntObjectHashMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jobtally.model.ProcessFigures;

/** Each task's CPU time between two looks at a job, with that of the processes that ended in between. */
final class CpuWindow {
    /** {@code /proc} counts hundredths of a second, so this gives a load to 2% of a CPU. */
    static final long NANOS = 500_000_000;

    private final Map<String, IntObjectHashMap<long[]>> nanosByStep = new HashMap<>();
    private final long startNanos;

    CpuWindow(long startNanos) {
        this.startNanos = startNanos;
    }

    /** For a process at the first look. */
    void subtract(ProcessFigures process) {
        nanosOf(process)[0] -= process.cpuNanos();
    }

    /** For a process at its exit, or at the second look. */
    void add(ProcessFigures process) {
        nanosOf(process)[0] += process.cpuNanos();
    }

    List<LiveTasks.Load> loads(long nowNanos) {
        List<LiveTasks.Load> loads = new ArrayList<>();
        nanosByStep.forEach((step, tasks) -> tasks.forEach((task, nanos) -> loads.add(
                new LiveTasks.Load(step, task, (double) Math.max(0, nanos[0]) / (double) (nowNanos - startNanos)))));
        return loads;
    }

    private long[] nanosOf(ProcessFigures process) {
        IntObjectHashMap<long[]> tasks = nanosByStep.computeIfAbsent(
                Objects.requireNonNullElse(process.step, ""), unused -> new IntObjectHashMap<>());
        long[] nanos = tasks.get(process.task);
        if (nanos == null) {
            nanos = new long[1];
            tasks.put(process.task, nanos);
        }
        return nanos;
    }
}
