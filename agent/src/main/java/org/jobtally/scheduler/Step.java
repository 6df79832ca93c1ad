package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.Figure;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.scheduler.JobLifecycle.Termination;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.sensor.SensorSet;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** One step: tells the collector of its processes, and reads its counters the moment the last one ends. */
final class Step {
    static final String WHOLE_JOB = "";
    static final String ALREADY_RUNNING = "the job was already running when the agent found it";

    private static final long MIN_NANOS_BETWEEN_EARLY_READS = TimeUnit.MILLISECONDS.toNanos(100);
    /** The collector holds a step's exits a little longer than this, so a daemon that is found later may have lost some. */
    private static final Duration LONGEST_LAUNCH = Duration.ofSeconds(25);
    /** Of the processes that one event shows outside the tasks' directories. The others still count. */
    private static final int MAX_EXAMINED = StepDirectories.MAX_TASK_DIRECTORIES;

    private enum Stage {
        EMPTY,
        /** It has had a process, but no task. */
        STARTING,
        RUNNING,
        /** A task has ended, so the daemon's later children are epilogs. */
        DRAINING,
        /** Its counters were read after its last process. */
        FINAL
    }

    final String name;
    final StepProcesses processes;
    private final Cgroup cgroup;
    private final @Nullable StepDirectories directories;
    private final JobSteps steps;
    private final TrackedJob job;
    private final SensorSet sensors;
    private final ExitWatches exits;
    private final Set<Integer> tasks = new HashSet<>();
    private final @Nullable Long nodeKillsAtStart = NodeMemory.oomKills();
    private Stage stage = Stage.EMPTY;
    private Instant start = Instant.now();
    private @Nullable Instant end;
    private int[] known = new int[0];
    private @Nullable Integer daemon;
    private @Nullable MemoryLimit limit;
    /** Whether it was given all that its job then had. */
    private boolean hasJobsLimit;

    private boolean limitIsSet;
    /** Null once the kernel's own count is known to be whole. */
    private @Nullable MemoryKill memoryKill = new MemoryKill();

    /** It was over before its limit could be read, and the node had a kill for memory. */
    private boolean mayHaveMetUnknownLimit;

    private long readNanos = System.nanoTime() - MIN_NANOS_BETWEEN_EARLY_READS;
    private int mostTaskDirectories;
    private int thaws;
    private boolean frozen;

    Step(String name, Cgroup cgroup, @Nullable StepDirectories directories, JobSteps steps) {
        this.name = name;
        this.cgroup = cgroup;
        this.directories = directories;
        this.steps = steps;
        job = steps.job.tracked;
        sensors = steps.sensors.openStep(cgroup);
        processes = new StepProcesses(cgroup, directories);
        exits = new ExitWatches(steps.parts.loop(), this::processEnded);
        frozen = directories != null && processes.areFrozen();
    }

    boolean isBatch() {
        return StepDirectories.BATCH.equals(name);
    }

    boolean isExtern() {
        return StepDirectories.EXTERN.equals(name);
    }

    boolean isFrozen() {
        return frozen;
    }

    boolean isRunning() {
        return !exits.isEmpty();
    }

    /** Whether no process of the user's has run in it since its counters were read. */
    boolean isSettled() {
        return stage == Stage.FINAL
                || (isExtern() && processes.ofUser().findAny().isEmpty());
    }

    boolean hasSeenProcess() {
        return stage != Stage.EMPTY;
    }

    boolean isTask(int pid) {
        return tasks.contains(pid);
    }

    boolean hasLiveTask() {
        return tasks.stream().anyMatch(pid -> StepProcesses.alive(pid) != null);
    }

    /** Takes in whatever has changed in its directories. */
    void update() {
        List<StepDirectories.Task> now = directories == null ? List.of() : directories.tasks();
        boolean taskWent = now.size() < mostTaskDirectories;
        mostTaskDirectories = Math.max(mostTaskDirectories, now.size());
        // Once a Slurm step's tasks have ended, its writes are only the daemon moving out.
        if (stage != Stage.FINAL || directories == null) {
            listOutsideTasks();
        }
        now.stream().filter(StepDirectories.Task::takeWritten).forEach(this::listTask);
        if (directories != null) {
            readLimit();
            freezerWritten(directories.takeFreezerWrites());
            // Where Slurm sends the last SIGKILL through cgroup.kill, no thaw goes with it.
            if (thaws > (directories.wasKilled() ? 0 : 1)) {
                steps.job.lifecycle.signalled(Termination.POSSIBLE);
            }
        }
        // Without pidfds, or for a task that ended unseen, Slurm's tidying up is the only sign.
        if (exits.isEmpty() && stage != Stage.FINAL && (taskWent || thaws > 0 || stage.compareTo(Stage.RUNNING) >= 0)) {
            finishIfEmpty();
        }
    }

    /** The slow sample: it finds processes that no event told of. They may be many, so they are listed off the loop. */
    void refresh() {
        read();
        if (directories == null && tasks.isEmpty()) {
            listOutsideTasks();
        } else {
            Log.ifFails(
                    "listing a step",
                    steps.reader
                            .read(processes.lister())
                            .exceptionally(stuck -> List.of())
                            .thenAccept(listed -> listed.forEach(part -> IntStream.of(part.pids())
                                    .forEach(pid -> job.member(pid, stepOfProcesses(), part.task())))));
        }
    }

    /** A task's epilog is holding the cgroup for this. */
    void taskEnding() {
        // Slurm's own last signal comes only after the epilogs.
        if (isBatch() && thaws > 0) {
            steps.job.lifecycle.signalled(Termination.CERTAIN);
        }
        advanceTo(Stage.DRAINING);
        if (hasLiveTask()) {
            readEarly();
        } else {
            finishIfEmpty();
        }
    }

    /** Takes the step's daemon, which may have exited, and all that descends from it. */
    void adopt(int pid, Instant born) {
        daemon = pid;
        job.stepDaemon(pid, name);
        backdate(born);
    }

    void exited(ProcessFigures process) {
        if (memoryKill != null) {
            long startNanos = process.startOffsetNanos;
            memoryKill.exited(startNanos, startNanos + process.elapsedNanos, process.waitStatus, process.peakRssBytes);
        }
    }

    StepUse use() {
        Long jobBytes = job.facts().requestedBytes;
        Long requestedBytes = limit == null
                ? null
                : hasJobsLimit && jobBytes != null
                        ? jobBytes
                        : Long.valueOf(steps.job.description.requestBehind(limit));
        Usage usage = sensors.usage().with(Figure.REQUESTED_BYTES, requestedBytes);
        MemoryLimit enforced = limit == null || hasJobsLimit ? steps.job.description.limit() : limit;
        Long limitBytes = enforced == null ? jobBytes : Long.valueOf(enforced.requestBytes(MemoryLimit.FULL_PERCENT));
        boolean cancelled = steps.job.lifecycle.termination() == Termination.CERTAIN;
        // Until the step's end, the kernel's own count can still be read.
        if (memoryKill != null
                && end != null
                && !cancelled
                && ((limitBytes != null && memoryKill.happenedUnder(limitBytes))
                        || (mayHaveMetUnknownLimit && memoryKill.anyKilled()))) {
            usage = usage.atLeast(Figure.OOM_KILLS, 1L);
        }
        return new StepUse(name, start, end, usage, stage == Stage.FINAL);
    }

    void stopWatching() {
        exits.close();
    }

    void close() {
        exits.close();
        sensors.close();
        known = new int[0];
        mayHaveMetUnknownLimit = limit == null && tasks.isEmpty() && steps.nodeHadKill();
        if (memoryKill != null && nodeHadNoKill()) {
            memoryKill = null;
        }
        end = end != null ? end : Instant.now();
    }

    /** A step whose tasks were never seen may have had its kill before it was found. */
    private boolean nodeHadNoKill() {
        return !tasks.isEmpty() && nodeKillsAtStart != null && nodeKillsAtStart.equals(NodeMemory.oomKills());
    }

    private void advanceTo(Stage next) {
        stage = next.compareTo(stage) > 0 ? next : stage;
    }

    private @Nullable String stepOfProcesses() {
        return name.equals(WHOLE_JOB) ? null : name;
    }

    private void listOutsideTasks() {
        int[] before = known;
        known = processes.outsideTasks();
        int[] arrivals = IntStream.of(known)
                .filter(pid -> Arrays.binarySearch(before, pid) < 0)
                .toArray();
        for (int pid : arrivals) {
            advanceTo(Stage.STARTING);
            job.member(pid, stepOfProcesses(), null);
        }
        for (int i = 0; i < Math.min(arrivals.length, MAX_EXAMINED) && daemon == null && directories != null; i++) {
            ProcessStatus process = StepProcesses.alive(arrivals[i]);
            if (process != null && StepProcesses.isStepDaemon(process) && isTopAmong(known, process)) {
                daemonFound(arrivals[i]);
            }
        }
        // Tasks have directories on cgroup v1 only with jobacct_gather/cgroup. On v2 they always do, and the daemon's
        // other children are its helpers, or ranks that wait their turn.
        if (mostTaskDirectories == 0 && (directories == null || !cgroup.isV2())) {
            findUnnumberedTasks(arrivals);
        }
    }

    private static boolean isTopAmong(int[] sortedPids, @Nullable ProcessStatus process) {
        return process != null && Arrays.binarySearch(sortedPids, process.ppid()) < 0;
    }

    private void daemonFound(int pid) {
        adopt(pid, start);
        if (isBatch()) {
            steps.job.lifecycle.scriptFound();
        }
        Log.ifFails(
                "dating a step",
                steps.reader
                        .read(() -> JobCgroupWatch.oldestStart(pid))
                        .exceptionally(stuck -> start)
                        .thenAccept(born -> {
                            if (born.plus(LONGEST_LAUNCH).isBefore(job.start())) {
                                job.incomplete(ALREADY_RUNNING);
                            }
                            backdate(born);
                        }));
    }

    /** A step that was running before it was found began when its daemon did. */
    private void backdate(Instant born) {
        if (born.isBefore(start)) {
            start = born.isBefore(job.start()) ? job.start() : born;
        }
    }

    /** Slurm forks and places tasks in the order of rank. */
    private void findUnnumberedTasks(int[] pids) {
        for (int i = 0; i < Math.min(pids.length, MAX_EXAMINED) && !isExtern(); i++) {
            boolean over = daemon != null && (stage.compareTo(Stage.DRAINING) >= 0 || (isBatch() && !tasks.isEmpty()));
            ProcessStatus process = over || isTask(pids[i]) ? null : StepProcesses.alive(pids[i]);
            if (process != null && (daemon == null ? isTopAmong(known, process) : process.ppid() == daemon)) {
                job.member(pids[i], stepOfProcesses(), directories == null ? null : Integer.valueOf(tasks.size()));
                taskStarted(pids[i]);
            }
        }
    }

    private void listTask(StepDirectories.Task task) {
        int[] pids = StepProcesses.beneath(task.path());
        Arrays.sort(pids);
        for (int pid : pids) {
            advanceTo(Stage.STARTING);
            job.member(pid, name, task.number());
        }
        if (task.number() == null) {
            // On cgroup v2 tasks stay in task_special, unless a plugin that limits or accounts them moves them on.
            if (daemon != null && !processes.hasNumberedTasks()) {
                findUnnumberedTasks(pids);
            }
        } else if (pids.length > 0) {
            // More processes can be adopted into the extern step at any time.
            if (!isExtern()) {
                task.settle();
            }
            taskStarted(IntStream.of(pids)
                    .limit(MAX_EXAMINED)
                    .filter(pid -> isTopAmong(pids, StepProcesses.alive(pid)))
                    .findFirst()
                    .orElse(pids[0]));
        }
    }

    private void taskStarted(int pid) {
        if (tasks.size() >= StepDirectories.MAX_TASK_DIRECTORIES) {
            tasks.removeIf(task -> !ProcFiles.SYSTEM.exists(task));
        }
        if (tasks.add(pid)) {
            stage = Stage.RUNNING;
            end = null;
            exits.add(pid);
            // The collector tells a daemon's tasks from its epilogs by the order of their forks and exits.
            if (daemon == null && directories != null && !isExtern()) {
                nameTask(pid);
            }
            steps.job.taskStarted(this);
        }
    }

    private void nameTask(int pid) {
        if (!isBatch()) {
            job.stepTask(pid);
        } else if (tasks.size() == 1) {
            job.leader(pid);
            steps.job.lifecycle.scriptFound();
        }
    }

    /**
     * Slurm freezes a step to suspend it. It thaws it to resume it, with the SIGCONT that goes before a cancel's SIGTERM,
     * and with the SIGKILL that follows the last task of every step.
     */
    private void freezerWritten(int writes) {
        if (writes > 0) {
            boolean wasFrozen = frozen;
            frozen = processes.areFrozen();
            thaws += frozen ? 0 : wasFrozen ? writes - 1 : writes;
            if (!frozen && !wasFrozen && isBatch() && hasLiveTask()) {
                steps.job.lifecycle.signalled(Termination.CERTAIN);
            }
        }
    }

    private void processEnded() {
        advanceTo(Stage.DRAINING);
        if (exits.isEmpty()) {
            finishIfEmpty();
        } else {
            readEarly();
        }
    }

    /** While other ranks run. On cgroup v1 an out-of-memory kill is counted only in its task's directory. */
    private void readEarly() {
        if (System.nanoTime() - readNanos >= MIN_NANOS_BETWEEN_EARLY_READS && read()) {
            steps.countersRead();
        }
    }

    /** Looks first and reads second, so that final counters are those after the last process. */
    private void finishIfEmpty() {
        OptionalInt remaining =
                stage == Stage.FINAL ? OptionalInt.empty() : processes.ofUser().findFirst();
        if (remaining.isPresent() && !exits.add(remaining.getAsInt())) {
            remaining = processes.ofUser().findFirst();
            remaining.ifPresent(exits::add);
        }
        if (remaining.isPresent()) {
            readEarly();
            return;
        }
        if (read() && stage != Stage.FINAL && stage != Stage.EMPTY) {
            stage = Stage.FINAL;
            end = Instant.now();
            if (processes.stillCountKills(mostTaskDirectories) || nodeHadNoKill()) {
                memoryKill = null;
            }
        }
        steps.countersRead();
    }

    /** Says whether every counter that the step has had could still be read. */
    private boolean read() {
        readNanos = System.nanoTime();
        return sensors.read();
    }

    private void readLimit() {
        // On v2 Slurm limits the user's processes alone.
        MemoryLimit read = limitIsSet ? null : MemoryLimit.of(cgroup.isV2() ? cgroup.child("user") : cgroup);
        if (read != null) {
            MemoryLimit ofJob = steps.job.description.limit();
            limit = read;
            hasJobsLimit = ofJob != null && read.hardBytes() >= ofJob.hardBytes();
            limitIsSet = !tasks.isEmpty();
        }
    }
}
