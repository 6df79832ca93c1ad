package org.jobtally.scheduler;

import java.util.List;
import org.jobtally.collect.placement.UnclaimedStep;
import org.jspecify.annotations.Nullable;

/** Knows of the steps whose cgroups came and went while the agent got no CPU, by their sockets in slurmd's spool. */
final class MissedSteps {
    private final Recent<Boolean> followed = new Recent<>(JobRegistry.MAX_JOBS);

    /** The oldest of that slurmd and owner. With no owner given, null unless all have the same. */
    static @Nullable UnclaimedStep choose(List<UnclaimedStep> steps, int slurmd, @Nullable Long owner) {
        List<UnclaimedStep> fitting = steps.stream()
                .filter(step -> slurmd != 0 && step.launcherPid() == slurmd && (owner == null || owner == step.uid()))
                .toList();
        return fitting.stream().map(UnclaimedStep::uid).distinct().count() == 1 ? fitting.get(0) : null;
    }

    void socketMade(String jobId, String step) {
        followed.put(jobId + "." + step, Boolean.TRUE.equals(followed.get(jobId + "." + step)));
    }

    void followed(String jobId, String step) {
        followed.put(jobId + "." + step, true);
    }

    /** Says whether its step was missed. */
    boolean socketRemoved(String jobId, String step) {
        return Boolean.FALSE.equals(followed.remove(jobId + "." + step));
    }
}
