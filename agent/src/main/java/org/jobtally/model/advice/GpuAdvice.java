package org.jobtally.model.advice;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.model.advice.Reason.Kind;
import org.jspecify.annotations.Nullable;

/**
 * The GPUs to ask for on each node. It never leaves out one that was used.
 *
 * @param perNode null to keep the request
 * @param given the most that a node had
 * @param reason for the advice, or for giving none
 */
public record GpuAdvice(@Nullable Integer perNode, int given, Reason reason) {
    private static final double FULL_CPU_SHARE = 0.85;
    private static final double FED_GPU_SHARE = 0.7;
    /** Of the job's time, and of the time from its first use of a GPU to its last. */
    private static final double STARVED_SHARE = 0.25;

    private static final double STARVED_SHARE_OF_USE = 0.5;

    /** Null for jobs without GPUs. */
    static @Nullable GpuAdvice of(List<NodeRecord> nodes) {
        int given = 0;
        int used = 0;
        boolean known = true;
        for (NodeRecord node : nodes) {
            Integer usedHere = node.usage().get(Figure.GPUS_USED);
            given = Math.max(given, Objects.requireNonNullElse(node.usage().get(Figure.GPUS_ALLOCATED), 0));
            used = Math.max(used, Objects.requireNonNullElse(usedHere, 0));
            known &= usedHere != null || !node.details().usesGpus();
        }
        if (given == 0) {
            return null;
        }
        if (!known || used >= given) {
            return new GpuAdvice(null, given, known ? Kind.KEEP_GPUS.reason() : Kind.GPUS_NOT_MEASURED.reason());
        }
        return new GpuAdvice(used, given, used == 0 ? Kind.NO_GPU_USED.reason() : Kind.GPUS_USED.of(used));
    }

    /** Why a GPU job's CPUs get no figure. How many would feed the GPUs depends on the program. */
    static Reason ofCpus(List<NodeRecord> nodes) {
        double seconds = nodes.stream()
                .mapToDouble(node -> starvedSeconds(node.usage(), node.gpus(), node.timeline()))
                .max()
                .orElse(0);
        return seconds > 0 ? Kind.GPUS_STARVED.of(seconds) : Kind.GPU_JOB.reason();
    }

    /** For how long the GPUs in use waited while all the job's CPUs were busy; 0 unless that was notable. */
    public static double starvedSeconds(Usage usage, List<GpuUse> uses, @Nullable Timeline timeline) {
        Integer cpus = usage.get(Figure.CPUS_ALLOCATED);
        // A GPU that only holds memory waits for nothing.
        long working = uses.stream().filter(use -> !use.stayedIdle()).count();
        if (cpus == null
                || usage.get(Figure.GPU_IDLE_SECONDS) == null
                || timeline == null
                || timeline.busyGpus() == null) {
            return 0;
        }
        List<Double> gpus = timeline.busyGpus();
        int buckets = Math.min(gpus.size(), timeline.busyCpus().size());
        int[] busy = IntStream.range(0, buckets).filter(at -> gpus.get(at) > 0).toArray();
        if (busy.length == 0) {
            return 0;
        }
        int from = busy[0];
        int to = busy[busy.length - 1] + 1;
        long starved = IntStream.range(from, to)
                .filter(at -> gpus.get(at) < FED_GPU_SHARE * working
                        && timeline.busyCpus().get(at) >= FULL_CPU_SHARE * cpus)
                .count();
        return starved >= Math.max(STARVED_SHARE * buckets, STARVED_SHARE_OF_USE * (to - from))
                ? starved * timeline.bucketSeconds()
                : 0;
    }
}
