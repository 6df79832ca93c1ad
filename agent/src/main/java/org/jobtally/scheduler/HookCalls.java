package org.jobtally.scheduler;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.NodeRecord;

/**
 * What Slurm's four hooks ask for, from any thread. A future fails with {@link IllegalArgumentException} for a bad job id,
 * and with {@link SecurityException} for a task hook that is not in a job of its caller's.
 */
public final class HookCalls {
    private static final int MAX_HOOK_DEPTH = 6;

    private final Executor loop;
    private final JobRegistry registry;
    private final Runnable catchUp;

    /** {@code catchUp} handles the cgroup events that still wait, since a hook may be quicker than they are. */
    HookCalls(Executor loop, JobRegistry registry, Runnable catchUp) {
        this.loop = loop;
        this.registry = registry;
        this.catchUp = catchUp;
    }

    public CompletableFuture<Void> prolog(Map<String, String> environment) {
        return onLoop(() -> {
            SlurmVariables variables = new SlurmVariables(environment);
            registry.prolog(jobId(variables), variables);
            return CompletableFuture.completedFuture(null);
        });
    }

    /** The job's stored record. Empty if it is not in memory; {@link #isOfEpilog} then tells it in the store. */
    public CompletableFuture<Optional<NodeRecord>> epilog(Map<String, String> environment, int pid) {
        return onLoop(() -> {
            SlurmVariables variables = new SlurmVariables(environment);
            CompletableFuture<NodeRecord> stored = registry.epilog(jobId(variables), variables, pid);
            return stored == null
                    ? CompletableFuture.completedFuture(Optional.empty())
                    : stored.thenApply(Optional::of);
        });
    }

    public static Predicate<NodeRecord> isOfEpilog(Map<String, String> environment) {
        SlurmVariables variables = new SlurmVariables(environment);
        return record -> record.jobId().equals(variables.jobId())
                && record.attempt() == variables.attempt()
                && (variables.uid() == null || variables.uid().equals(record.uid()));
    }

    /** Completes when the task may begin. */
    public CompletableFuture<Void> taskProlog(int pid, long uid, Duration longestWait) {
        return onLoop(() -> locate(pid, uid).job().admitTask(pid, uid, longestWait));
    }

    /** Completes when the counters are read. Gives the job's record if it is wanted and the batch script has ended. */
    public CompletableFuture<Optional<NodeRecord>> taskEpilog(int pid, long uid, boolean wantsRecord) {
        return onLoop(() -> {
            JobRegistry.Location at = locate(pid, uid);
            at.step().taskEnding();
            if (!at.step().isBatch() || at.step().hasLiveTask()) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            return at.job()
                    .explainSignal()
                    .thenCompose(explained ->
                            wantsRecord ? at.job().previewOnce() : CompletableFuture.completedFuture(Optional.empty()));
        });
    }

    private <T> CompletableFuture<T> onLoop(Supplier<CompletableFuture<T>> call) {
        return CompletableFuture.runAsync(catchUp, loop).thenComposeAsync(caughtUp -> call.get(), loop);
    }

    /** The kernel says which job the caller is in; nothing that it sends does. */
    private JobRegistry.Location locate(int pid, long uid) {
        JobRegistry.Location at = registry.locate(pid);
        Long owner = at == null ? null : at.job().facts().uid;
        if (at == null || (owner != null && owner != uid && uid != 0)) {
            throw new SecurityException("the caller is not in a step of a job of its own");
        }
        markHook(at, pid);
        return at;
    }

    /** A hook's script is a child of slurmstepd, or of a task that still is its fork, and is not the task itself. */
    private static void markHook(JobRegistry.Location at, int caller) {
        List<Integer> line = new ArrayList<>();
        int pid = caller;
        while (line.size() < MAX_HOOK_DEPTH && !at.step().isTask(pid)) {
            ProcessStatus process = StepProcesses.alive(pid);
            if (process == null) {
                return;
            }
            line.add(pid);
            if (ProcFiles.SYSTEM.name(process.ppid()).equals(StepProcesses.STEP_DAEMON)) {
                line.forEach(at.step().processes::hookProcess);
                at.job().tracked.hookProcess(pid);
                return;
            }
            pid = process.ppid();
        }
    }

    private static String jobId(SlurmVariables variables) {
        String jobId = variables.jobId();
        if (jobId == null) {
            throw new IllegalArgumentException("SLURM_JOB_ID must be a job's number");
        }
        return jobId;
    }
}
