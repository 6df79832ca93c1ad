package org.jobtally.model.ledger;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** For each step, the most that one of its tasks can have held: the sum of the peaks of that task's processes. */
final class TaskPeaks {
    /** Of a step on one node. Tasks past it share a sum, which errs high. */
    private static final int MAX_TASKS = 1024;
    /** Past it each step keeps only its largest sum, to which its later processes add. That errs high too. */
    private static final int MAX_SUMS = 16_384;

    private static final class StepSums {
        /** Counts for every task. */
        long commonBytes;

        long[] taskBytes = {};

        long largestBytes() {
            return commonBytes + Arrays.stream(taskBytes).max().orElse(0);
        }
    }

    private final Map<String, StepSums> steps = new HashMap<>();
    private int maxSteps;
    private int sums;

    /** Steps past {@code maxSteps} have no figure. */
    TaskPeaks(int maxSteps) {
        this.maxSteps = maxSteps;
    }

    void add(ProcessFigures process) {
        if (process.step == null || (steps.size() >= maxSteps && !steps.containsKey(process.step))) {
            return;
        }
        StepSums step = steps.computeIfAbsent(process.step, unused -> new StepSums());
        if (process.task < 0) {
            step.commonBytes += process.peakRssBytes - process.inheritedRssBytes;
            return;
        }
        int index = process.task % MAX_TASKS;
        if (index >= step.taskBytes.length) {
            if (sums > MAX_SUMS) {
                keepOnlyLargest();
            }
            int length = Integer.highestOneBit(2 * index + 1);
            sums += length - step.taskBytes.length;
            step.taskBytes = Arrays.copyOf(step.taskBytes, length);
        }
        step.taskBytes[index] += process.peakRssBytes - process.inheritedRssBytes;
    }

    @Nullable
    Long largestBytes(String step) {
        StepSums found = steps.get(step);
        return found == null ? null : found.largestBytes();
    }

    /** The sums are not saved, so after a restart none would be whole. */
    void stop() {
        maxSteps = 0;
    }

    void copyTo(TaskPeaks copy) {
        copy.maxSteps = maxSteps;
        copy.sums = sums;
        steps.forEach((name, step) -> {
            StepSums same = new StepSums();
            same.commonBytes = step.commonBytes;
            same.taskBytes = step.taskBytes.clone();
            copy.steps.put(name, same);
        });
    }

    private void keepOnlyLargest() {
        for (StepSums step : steps.values()) {
            step.commonBytes = step.largestBytes();
            step.taskBytes = new long[0];
        }
        sums = 0;
    }
}
