package org.jobtally.model.merge;

import java.time.Instant;
import org.jobtally.model.Figure;
import org.jobtally.model.JobId;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * Owners can edit their archived records. A figure that no job can have, such as negative or endless waste, would spoil
 * every sum that it joins, so its record is skipped.
 */
public final class Plausibility {
    private static final double MAX_SECONDS = 100 * 365 * 86_400.0;
    private static final double MAX_BYTES = 0x1p60;
    private static final double MAX_GPUS = 4096;
    private static final double LEAST_BUCKET_SECONDS = 1e-9;
    /** Sums of doubles can come out a hair below nothing. */
    private static final double LEAST = -1e-3;

    private static final Instant LAST_START = Instant.ofEpochSecond(1L << 36);

    private Plausibility() {}

    /** Whether the record can be used. If not, the findings are told why. */
    public static boolean check(NodeRecord record, Findings findings) {
        boolean plausible = hasPlausibleTimes(record) && hasPlausibleUse(record);
        if (!plausible) {
            findings.problem("the record of job " + SafeText.truncate(record.jobId(), JobId.MAX_LENGTH) + " on "
                    + SafeText.truncate(record.node(), JobId.MAX_LENGTH) + " was skipped: its figures are impossible");
        }
        return plausible;
    }

    /** Whether one record can have that many byte-seconds, or seconds of any other resource. */
    public static boolean isAmount(double unitSeconds) {
        return isUpTo(MAX_BYTES * MAX_SECONDS, unitSeconds);
    }

    private static boolean hasPlausibleTimes(NodeRecord record) {
        Timeline timeline = record.timeline();
        return isUpTo(MAX_SECONDS, record.elapsedSeconds())
                && isPlausible(record.start())
                && isPlausible(record.end())
                && record.steps().stream().allMatch(step -> isPlausible(step.start()) && isPlausible(step.end()))
                && (timeline == null
                        || (timeline.bucketSeconds() >= LEAST_BUCKET_SECONDS
                                && timeline.bucketSeconds() <= MAX_SECONDS));
    }

    private static boolean hasPlausibleUse(NodeRecord record) {
        MemoryUse memory = record.memory();
        double mostByteSeconds = MAX_BYTES * MAX_SECONDS;
        return isUpTo(MAX_BYTES, memory.requestedBytes())
                && isUpTo(MAX_BYTES, memory.peakBytes())
                && isUpTo(mostByteSeconds, memory.wastedByteSeconds())
                && isUpTo(mostByteSeconds, memory.idleByteSeconds())
                && hasPlausibleGpus(record.usage())
                && record.gpus().stream().allMatch(gpu -> hasPlausibleGpus(gpu.usage()))
                && record.commands().stream()
                        .allMatch(use ->
                                isUpTo(mostByteSeconds, use.wastedByteSeconds()) && hasPlausibleGpus(use.usage()));
    }

    private static boolean hasPlausibleGpus(Usage usage) {
        return isUpTo(MAX_GPUS, usage.get(Figure.GPUS_ALLOCATED))
                && isUpTo(MAX_GPUS, usage.get(Figure.GPUS_USED))
                && isUpTo(MAX_GPUS * MAX_SECONDS, usage.get(Figure.GPU_BUSY_SECONDS))
                && isUpTo(MAX_GPUS * MAX_SECONDS, usage.get(Figure.GPU_IDLE_SECONDS));
    }

    private static boolean isPlausible(@Nullable Instant time) {
        return time == null || (!time.isBefore(Instant.EPOCH) && time.isBefore(LAST_START));
    }

    private static boolean isUpTo(double most, @Nullable Number figure) {
        return figure == null || (figure.doubleValue() >= LEAST && figure.doubleValue() <= most);
    }
}
