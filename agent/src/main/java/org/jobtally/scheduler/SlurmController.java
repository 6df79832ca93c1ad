package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jobtally.scheduler.SlurmVariables.ArrayClaim;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/** Asks the controller about one job, for what the node cannot tell: one call at a time, and none for a while after a failure. */
final class SlurmController {
    /** For an answer, with its time in the queue. */
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    /** Slurm's own default {@code MessageTimeout}. */
    static final Duration COMMAND_DEADLINE = Duration.ofSeconds(10);

    private static final Duration BETWEEN_CALLS = Duration.ofMillis(50);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(30);
    /** Past it, a question gets no answer. */
    private static final int MAX_WAITING = 256;

    private static final int MAX_REMEMBERED_TASKS = 1024;
    private static final int MAX_OUTPUT_BYTES = 4 << 20;
    private static final String TASK_COUNT = "SLURM_ARRAY_TASK_COUNT";

    private final boolean enabled;
    private final Duration commandDeadline;
    private final Supplier<Optional<Slurmd>> slurmd;
    private final WorkerPool calls = new WorkerPool("controller", 1, MAX_WAITING);
    private final Recent<String> taskCounts = new Recent<>(MAX_WAITING);
    private final Recent<JobStatus> checkedArrays = new Recent<>(MAX_WAITING);
    private final Recent<String> jobsByTask = new Recent<>(MAX_REMEMBERED_TASKS);
    private long nextCallNanos = System.nanoTime();
    private long pausedUntilNanos = nextCallNanos;

    SlurmController(boolean enabled, Duration commandDeadline, Supplier<Optional<Slurmd>> slurmd) {
        this.commandDeadline = commandDeadline;
        this.enabled = enabled;
        this.slurmd = slurmd;
    }

    /** Never fails. {@code countTasks}: if the job is an array's, ask for its size too. */
    CompletableFuture<Optional<JobStatus>> status(String jobId, boolean countTasks) {
        return inTurn(() -> ask(jobId, countTasks));
    }

    /** For a job that Slurm signalled. It is asked also just after a failure, since nothing else tells how it ended. */
    CompletableFuture<Optional<JobStatus>> ending(String jobId, boolean countTasks) {
        return inTurn(() -> {
            pausedUntilNanos = System.nanoTime();
            return ask(jobId, countTasks);
        });
    }

    /** Never fails. The status of a task of the same submission if one has been checked, and else the job's own. */
    CompletableFuture<Optional<JobStatus>> checkArray(String jobId, ArrayClaim claim) {
        return inTurn(() -> {
            String task = claim.array() + "_" + claim.task();
            String earlier = jobsByTask.get(task);
            jobsByTask.put(task, earlier != null ? earlier : jobId);
            JobStatus checked = checkedArrays.get(claim.submission());
            if (jobId.equals(claim.array()) || (checked != null && earlier == null)) {
                return Optional.ofNullable(checked).filter(other -> !other.isOf(jobId));
            }
            Optional<JobStatus> own = ask(jobId, false);
            own.filter(status -> claim.array().equals(status.variables().get("SLURM_ARRAY_JOB_ID")))
                    .ifPresent(status -> checkedArrays.put(claim.submission(), status));
            return own;
        });
    }

    private CompletableFuture<Optional<JobStatus>> inTurn(Callable<Optional<JobStatus>> question) {
        return calls.call(question)
                .orTimeout(DEADLINE.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> Optional.empty());
    }

    private Optional<JobStatus> ask(String jobId, boolean countTasks) throws InterruptedException {
        if (!enabled || pausedUntilNanos - System.nanoTime() > 0) {
            return Optional.empty();
        }
        try {
            String output = run("scontrol", "show", "job", jobId);
            JobStatus status = output.isEmpty() ? JobStatus.PURGED : JobStatus.parse(jobId, output);
            if (status != null && countTasks) {
                addTaskCount(status.variables());
            }
            return Optional.ofNullable(status);
        } catch (IOException e) {
            pausedUntilNanos = System.nanoTime() + AFTER_FAILURE.toNanos();
            Log.warn("cannot ask Slurm's controller about jobs: " + e.getMessage());
            return Optional.empty();
        }
    }

    /** Once for each array. The controller drops ended tasks after some minutes, so the count can be too low. */
    private void addTaskCount(Map<String, String> variables) throws IOException, InterruptedException {
        String array = variables.getOrDefault("SLURM_ARRAY_JOB_ID", "");
        if (array.matches("\\d{1,10}")) {
            String count = taskCounts.get(array);
            if (count == null) {
                String tasks = run("squeue", "--noheader", "--array", "--states=all", "--format=x", "--jobs=" + array);
                count = Long.toString(tasks.lines().filter("x"::equals).count());
                taskCounts.put(array, count);
            }
            variables.put(TASK_COUNT, count);
        }
    }

    /** Empty for a job that the controller does not know. */
    private String run(String name, String... arguments) throws IOException, InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nextCallNanos - System.nanoTime());
        Process process = slurmd.get()
                .orElseThrow(() -> new IOException("no slurmd is running"))
                .command(name, arguments)
                .start();
        CompletableFuture.delayedExecutor(commandDeadline.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
                .execute(process::destroyForcibly);
        byte[] bytes = process.getInputStream().readNBytes(MAX_OUTPUT_BYTES);
        String output = new String(bytes, StandardCharsets.UTF_8);
        boolean succeeded = bytes.length == MAX_OUTPUT_BYTES || process.waitFor() == 0;
        nextCallNanos = System.nanoTime() + BETWEEN_CALLS.toNanos();
        if (!succeeded && !output.contains("Invalid job id")) {
            throw new IOException(name + ": " + output.lines().findFirst().orElse("no answer in time"));
        }
        return succeeded ? output : "";
    }
}
