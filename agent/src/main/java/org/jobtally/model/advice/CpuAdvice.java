package org.jobtally.model.advice;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.advice.Reason.Kind;
import org.jspecify.annotations.Nullable;

/**
 * The CPUs to ask for.
 *
 * @param perTask null to keep the request
 * @param reason for the advice, or for giving none
 */
public record CpuAdvice(@Nullable Integer perTask, Reason reason) {
    /** Two busy threads and a shell measure a little over 2. */
    private static final double NOISE_CPUS = 0.1;

    /** A job waited for its CPUs if its threads queued, in all, for this much of its time, and for a second. */
    private static final double WAITING_SHARE = 0.25;

    /** Libraries start a thread for each core of the node, so a raise stops at this many CPUs, or twice the request. */
    private static final int MOST_RAISED_CPUS = 8;

    private static final Set<String> RANK_LAUNCHERS = Set.of("srun", "mpirun", "mpiexec", "orted", "prted");

    static CpuAdvice of(List<NodeRecord> nodes) {
        double busiest = 0;
        String where = "";
        int wanted = 1;
        int given = 0;
        double mostWanted = 0;
        boolean overran = false;
        boolean ranked = false;
        for (NodeRecord node : nodes) {
            Double busy = node.cpu().busiestCpus();
            if (node.details().usesGpus()) {
                return new CpuAdvice(null, GpuAdvice.ofCpus(nodes));
            }
            if (busy == null || !node.complete()) {
                return new CpuAdvice(null, Kind.CPUS_NOT_MEASURED.reason());
            }
            if (node.details().tasks() == null && mayHaveRanks(node)) {
                return new CpuAdvice(null, Kind.UNKNOWN_TASKS.reason());
            }
            int tasks = tasks(node);
            int allocated = Objects.requireNonNullElse(node.cpu().allocated(), 0);
            double runnable = wantedWhileWaiting(node);
            mostWanted = Math.max(mostWanted, runnable);
            double cpus = Math.max(
                    busy, Math.min(Math.rint(runnable), Math.max(MOST_RAISED_CPUS, 2.0 * Math.max(allocated, busy))));
            int threads = Math.max(1, (int) Math.ceil(cpus - NOISE_CPUS));
            // Each busy thread keeps a core to itself: two on one core would run slower.
            wanted = Math.max(wanted, (threads + tasks - 1) / tasks * cpusPerCore(node, allocated));
            given = Math.max(given, Objects.requireNonNullElse(node.details().cpusPerTask(), allocated / tasks));
            where = nodes.size() > 1 && busy >= busiest ? node.node() : where;
            busiest = Math.max(busiest, busy);
            overran |= allocated > 0 && threads > allocated;
            ranked |= tasks > 1;
            if (allocated > 0 && given == 0) {
                given = 1;
            }
        }
        if (mostWanted > 0 && given > 0 && !overran) {
            return new CpuAdvice(null, Kind.KEEP_CPUS_THAT_WAITED.of(mostWanted));
        }
        if (mostWanted > busiest + NOISE_CPUS) {
            return new CpuAdvice(wanted, Kind.WAITED_FOR_CPUS.of(mostWanted));
        }
        if (given > 0 && wanted >= given && !overran) {
            return new CpuAdvice(null, new Reason(ranked ? Kind.KEEP_CPUS_OF_TASKS : Kind.KEEP_CPUS, busiest, where));
        }
        // With fewer CPUs, steps that each take some would wait for one another, or never start.
        return !overran && nodes.stream().anyMatch(node -> !Steps.limited(node).isEmpty())
                ? new CpuAdvice(null, Kind.STEPS_DIVIDE_CPUS.reason())
                : new CpuAdvice(wanted, new Reason(Kind.BUSIEST_STRETCH, busiest, where));
    }

    /** Whether the run showed how many it needs. */
    public boolean isMeasured() {
        return perTask != null
                || reason.kind() == Kind.KEEP_CPUS
                || reason.kind() == Kind.KEEP_CPUS_OF_TASKS
                || reason.kind() == Kind.KEEP_CPUS_THAT_WAITED;
    }

    /** The threads that ran or waited together; 0 unless the waiting was notable. */
    private static double wantedWhileWaiting(NodeRecord node) {
        double waitSeconds = Objects.requireNonNullElse(node.usage().get(Figure.CPU_WAIT_SECONDS), 0.0);
        return waitSeconds >= Math.max(1, WAITING_SHARE * node.elapsedSeconds())
                ? Objects.requireNonNullElse(node.usage().get(Figure.WANTED_CPUS), 0.0)
                : 0;
    }

    static int tasks(NodeRecord node) {
        return Math.max(1, Objects.requireNonNullElse(node.details().tasks(), 1));
    }

    /** A job that got a core for each CPU that it asked for counts in cores: by the site's setting, or by --hint. */
    private static int cpusPerCore(NodeRecord node, int allocated) {
        int threadsPerCore = Math.max(1, Objects.requireNonNullElse(node.cpu().threadsPerCore(), 1));
        Integer asked = node.details().cpusPerTask();
        boolean countsCores = asked != null && asked > 1 && (long) asked * tasks(node) * threadsPerCore == allocated;
        return countsCores ? 1 : threadsPerCore;
    }

    private static boolean mayHaveRanks(NodeRecord node) {
        return Objects.requireNonNullElse(node.details().nodeCount(), 1) > 1
                || node.commands().stream().anyMatch(use -> RANK_LAUNCHERS.contains(use.command()));
    }
}
