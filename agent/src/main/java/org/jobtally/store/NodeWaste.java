package org.jobtally.store;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** All that a ranking needs of one ended record. */
public record NodeWaste(
        JobIdentity identity,
        String node,
        Instant end,
        String displayId,
        @Nullable String account,
        int nodeCount,
        boolean complete,
        Unused unused) {

    /** Whether a job is ranked. It has the last of these that any of its nodes has. */
    public enum Standing {
        /** It had none of the resource, and is not counted at all. */
        ABSENT,
        RANKED,
        WHOLE_NODE,
        UNKNOWN,
        OUT_OF_MEMORY
    }

    /** Of one resource, in byte-seconds, CPU-seconds or GPU-seconds. */
    public record Unused(Standing standing, double wastedSeconds, double requestedSeconds, List<Charge> charges) {
        private static Unused leftOut(Standing standing) {
            return new Unused(standing, 0, 0, List.of());
        }
    }

    /** One command's part, or that of {@link WasteTable#IDLE}. */
    public record Charge(String command, double wastedSeconds) {}

    public static NodeWaste of(NodeRecord record, Resource resource) {
        JobDetails details = record.details();
        return new NodeWaste(
                record.identity(),
                record.node(),
                record.sampledAt(),
                JobId.displayOf(record.jobId(), details),
                details.account(),
                Objects.requireNonNullElse(details.nodeCount(), 0),
                record.complete(),
                switch (resource) {
                    case MEMORY -> memory(record);
                    case CPU -> cpu(record);
                    case GPU -> gpu(record);
                });
    }

    private static Unused memory(NodeRecord record) {
        MemoryUse memory = record.memory();
        if (record.outcome() == Outcome.OUT_OF_MEMORY) {
            return Unused.leftOut(Standing.OUT_OF_MEMORY);
        }
        if (memory.requestedBytes() == null || memory.peakBytes() == null || memory.wastedByteSeconds() == null) {
            return Unused.leftOut(Standing.UNKNOWN);
        }
        List<Charge> charges = new ArrayList<>();
        record.commands().forEach(use -> charge(charges, use.command(), use.wastedByteSeconds()));
        charge(charges, WasteTable.IDLE, memory.idleByteSeconds());
        return new Unused(
                standing(record),
                memory.wastedByteSeconds(),
                memory.requestedBytes() * record.elapsedSeconds(),
                charges);
    }

    private static Unused cpu(NodeRecord record) {
        Integer cpus = record.cpu().allocated();
        Double used = record.cpu().seconds();
        if (cpus == null || used == null) {
            return Unused.leftOut(Standing.UNKNOWN);
        }
        double suspended = Objects.requireNonNullElse(record.usage().get(Figure.SUSPENDED_SECONDS), 0.0);
        double requested = Math.max(0, cpus) * clamp(record.elapsedSeconds() - suspended, record.elapsedSeconds());
        return sharedOut(
                record,
                standing(record),
                clamp(requested - used, requested),
                requested,
                use -> use.launcher() ? 0 : cpus * use.activeSeconds() - use.cpuSeconds());
    }

    /** GPUs are asked for one by one, also by a job that has the whole node. */
    private static Unused gpu(NodeRecord record) {
        Usage usage = record.usage();
        Double busy = usage.get(Figure.GPU_BUSY_SECONDS);
        Double idle = usage.get(Figure.GPU_IDLE_SECONDS);
        if (busy == null || idle == null) {
            boolean had =
                    record.details().usesGpus() || Objects.requireNonNullElse(usage.get(Figure.GPUS_ALLOCATED), 0) > 0;
            return Unused.leftOut(had ? Standing.UNKNOWN : Standing.ABSENT);
        }
        return sharedOut(
                record,
                Standing.RANKED,
                idle,
                busy + idle,
                use -> Objects.requireNonNullElse(use.usage().get(Figure.GPU_IDLE_SECONDS), 0.0));
    }

    /** Commands that ran side by side each left the same time unused, so their parts shrink to fit the total. */
    private static Unused sharedOut(
            NodeRecord record, Standing standing, double wasted, double requested, ToDoubleFunction<CommandUse> part) {
        ToDoubleFunction<CommandUse> bounded = use -> clamp(part.applyAsDouble(use), requested);
        double sum = record.commands().stream().mapToDouble(bounded).sum();
        double scale = sum > wasted ? wasted / sum : 1;
        List<Charge> charges = new ArrayList<>();
        record.commands().forEach(use -> charge(charges, use.command(), bounded.applyAsDouble(use) * scale));
        charge(charges, WasteTable.IDLE, wasted - sum);
        return new Unused(standing, wasted, requested, charges);
    }

    private static Standing standing(NodeRecord record) {
        return record.details().wholeNode() ? Standing.WHOLE_NODE : Standing.RANKED;
    }

    private static double clamp(double value, double most) {
        return Math.max(0, Math.min(most, value));
    }

    private static void charge(List<Charge> charges, String command, @Nullable Double seconds) {
        if (seconds != null && seconds > 0) {
            charges.add(new Charge(command, seconds));
        }
    }
}
