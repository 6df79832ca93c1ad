package org.jobtally.scheduler;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.StepUse;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.sensor.SensorSet;
import org.jspecify.annotations.Nullable;

/** One live step: tells the collector of its processes, and reads its counters the moment the last one ends. */
final class Step {
    private static final long MIN_NANOS_BETWEEN_EARLY_READS = TimeUnit.MILLISECONDS.toNanos(100);

    /** What a step tells its job's cgroup. */
    interface Listener {
        /** The first process of a task. It may still be a fork of slurmstepd's, and root's. */
        void taskStarted(Step step, int pid);

        void stepDaemonFound(int pid);

        /** The counters were read because a process ended or a directory went. */
        void countersRead();
    }

    private final Cgroup cgroup;
    private final @Nullable StepDirectories directories;
    private final @Nullable String name;
    private final TrackedJob job;
    private final Listener listener;
    private final StepProcesses processes;
    private final ExitWatches exits;
    private final SensorSet sensors;
    private final Set<Integer> leaders = new HashSet<>();
    private Instant start = Instant.now();
    private @Nullable Instant end;
    private int[] known = new int[0];
    private @Nullable Integer daemon;
    private @Nullable Long requestedBytes;
    private long readNanos = System.nanoTime() - MIN_NANOS_BETWEEN_EARLY_READS;
    private int mostTaskDirectories;
    private boolean hasNumberedTask;
    private boolean hasSeenProcess;
    private boolean hasRun;
    private boolean sawExit;
    private boolean isFinal;

    /** With no directories, the step is the whole job of a scheduler that has no steps. */
    Step(Cgroup cgroup, @Nullable StepDirectories directories, SchedulerJob owner, KernelLoop loop, Listener listener) {
        this.cgroup = cgroup;
        this.directories = directories;
        job = owner.tracked();
        sensors = owner.sensors().openStep(cgroup);
        this.listener = listener;
        name = directories == null ? null : directories.name();
        processes = new StepProcesses(cgroup, directories);
        exits = new ExitWatches(loop, this::processEnded);
    }

    boolean isBatch() {
        return StepDirectories.BATCH.equals(name);
    }

    boolean isExtern() {
        return processes.isExtern();
    }

    /** Whether no process of the user's has run in it since its counters were read. */
    boolean isSettled() {
        return isFinal || (isExtern() && processes.ofUser().findAny().isEmpty());
    }

    boolean hasSeenProcess() {
        return hasSeenProcess;
    }

    boolean isLeader(int pid) {
        return leaders.contains(pid);
    }

    /** False for what a task left behind, which leads only because the task itself went unseen. */
    boolean wasStartedByDaemon(int pid) {
        ProcessSample process = ProcFiles.SYSTEM.sample(pid);
        return daemon == null || process == null || process.ppid() == daemon;
    }

    boolean hasLiveLeader() {
        return leaders.stream().anyMatch(pid -> ProcFiles.SYSTEM.sample(pid) != null);
    }

    StepProcesses processes() {
        return processes;
    }

    /** Takes in whatever has changed in its directories. */
    void update() {
        List<StepDirectories.Task> tasks = directories == null ? List.of() : directories.tasks();
        boolean taskWent = tasks.size() < mostTaskDirectories;
        mostTaskDirectories = Math.max(mostTaskDirectories, tasks.size());
        hasNumberedTask |= tasks.stream().anyMatch(task -> task.number() != null);
        // Once a Slurm step's tasks have ended, its writes are only the daemon moving out.
        if (!isFinal || directories == null) {
            listOutsideTasks();
        }
        for (StepDirectories.Task task : tasks) {
            if (task.takeWritten()) {
                leadUnnumbered(listTask(task));
            }
        }
        hasRun |= taskWent;
        // Without pidfds, or for a task that ended unseen, Slurm's tidying up is the only sign.
        if (hasRun && !isFinal && exits.isEmpty()) {
            finishIfEmpty();
        }
    }

    /** The slow sample: it finds processes that no event told of. */
    void refresh() {
        listOutsideTasks();
        if (directories != null) {
            Path oneHierarchy = fullestDirectory();
            directories.tasks().stream()
                    .filter(task -> task.path().startsWith(oneHierarchy))
                    .forEach(this::listTask);
        }
        read();
    }

    /** A task's epilog is holding the cgroup for this. */
    void taskEnding() {
        hasRun = true;
        sawExit = true;
        if (hasLiveLeader()) {
            readEarly();
        } else {
            finishIfEmpty();
        }
    }

    /** Null for a job without steps. */
    @Nullable
    StepUse use() {
        return name == null
                ? null
                : StepHistory.use(name, start, isFinal ? end : null, sensors.usage(), requestedBytes, isFinal);
    }

    @Nullable
    StepUse close() {
        exits.close();
        sensors.close();
        Instant ended = isFinal ? end : Instant.now();
        return name == null ? null : StepHistory.use(name, start, ended, sensors.usage(), requestedBytes, isFinal);
    }

    private Path fullestDirectory() {
        return cgroup.directories().stream()
                .filter(Files::isDirectory)
                .findFirst()
                .orElse(Path.of("/"));
    }

    private void listOutsideTasks() {
        int[] before = known;
        known = processes.outsideTasks();
        hasSeenProcess |= known.length > 0;
        Map<Integer, ProcessSample> arrivals = new LinkedHashMap<>();
        for (int pid : known) {
            if (Arrays.binarySearch(before, pid) < 0) {
                job.member(pid, name, null);
                // Only a step's first processes can be its daemon or a task without a directory.
                boolean mayLead = daemon == null || (mayHaveBareTasks() && !sawExit);
                ProcessSample process = mayLead ? ProcFiles.SYSTEM.sample(pid) : null;
                if (process != null) {
                    arrivals.put(pid, process);
                }
            }
        }
        arrivals.forEach((pid, process) -> {
            if (directories != null && daemon == null && StepProcesses.isStepDaemon(process) && isTop(process)) {
                daemon = pid;
                backdate(process);
                listener.stepDaemonFound(pid);
            }
        });
        if (mayHaveBareTasks()) {
            arrivals.forEach(this::leadWithoutDirectory);
        }
    }

    /**
     * Tasks have directories on cgroup v1 only with jobacct_gather/cgroup. On v2 they always do, and the daemon's other
     * children are its helpers, or ranks that wait their turn.
     */
    private boolean mayHaveBareTasks() {
        return mostTaskDirectories == 0 && (directories == null || !cgroup.isV2());
    }

    private boolean isTop(ProcessSample process) {
        return Arrays.binarySearch(known, process.ppid()) < 0;
    }

    /** Slurm forks and places tasks in the order of rank. */
    private void leadWithoutDirectory(int pid, ProcessSample process) {
        if (Objects.equals(daemon, pid) || isExtern()) {
            return;
        }
        boolean leads = daemon == null ? isTop(process) : process.ppid() == daemon && !sawExit;
        if (leads && !(isBatch() && !leaders.isEmpty())) {
            job.member(pid, name, directories == null ? null : Integer.valueOf(leaders.size()));
            lead(pid);
        }
    }

    /** On cgroup v2 tasks stay in {@code task_special}, unless a plugin that limits or accounts them moves them on. */
    private void leadUnnumbered(int[] pids) {
        if (hasNumberedTask || daemon == null || sawExit) {
            return;
        }
        Arrays.sort(pids);
        for (int pid : pids) {
            ProcessSample process = leaders.contains(pid) ? null : ProcFiles.SYSTEM.sample(pid);
            if (process != null) {
                leadWithoutDirectory(pid, process);
            }
        }
    }

    private int[] listTask(StepDirectories.Task task) {
        int[] pids = StepProcesses.beneath(task.path());
        hasSeenProcess |= pids.length > 0;
        for (int pid : pids) {
            job.member(pid, name, task.number());
        }
        if (pids.length == 0 || task.number() == null || task.isSettled()) {
            return pids;
        }
        // More processes can be adopted into the extern step at any time.
        if (!isExtern()) {
            task.settle();
        }
        leaderAmong(pids).ifPresent(this::lead);
        return pids;
    }

    /** The daemon's child, or failing that the oldest. */
    private OptionalInt leaderAmong(int[] pids) {
        OptionalInt oldest = OptionalInt.empty();
        long oldestNanos = 0;
        for (int pid : pids) {
            ProcessSample process = ProcFiles.SYSTEM.sample(pid);
            if (process != null && Objects.equals(daemon, process.ppid())) {
                return OptionalInt.of(pid);
            }
            if (process != null && (oldest.isEmpty() || process.startNanos() - oldestNanos < 0)) {
                oldest = OptionalInt.of(pid);
                oldestNanos = process.startNanos();
            }
        }
        return oldest;
    }

    private void lead(int pid) {
        if (leaders.size() >= StepDirectories.MAX_TASK_DIRECTORIES) {
            leaders.removeIf(leader -> !ProcFiles.SYSTEM.exists(leader));
        }
        if (leaders.add(pid)) {
            hasRun = true;
            isFinal = false;
            exits.add(pid);
            listener.taskStarted(this, pid);
        }
    }

    /** A step that was running before the agent began when its daemon did. */
    private void backdate(ProcessSample process) {
        Instant born = Instant.now().minusNanos(System.nanoTime() - process.startNanos());
        if (born.isBefore(start)) {
            start = born.isBefore(job.start()) ? job.start() : born;
        }
    }

    private void processEnded() {
        sawExit = true;
        if (exits.isEmpty()) {
            finishIfEmpty();
        } else {
            readEarly();
        }
    }

    /** While other ranks run. On cgroup v1 an out-of-memory kill is counted only in its task's directory. */
    private void readEarly() {
        if (System.nanoTime() - readNanos >= MIN_NANOS_BETWEEN_EARLY_READS && read()) {
            listener.countersRead();
        }
    }

    /** Looks first and reads second, so that final counters are those after the last process. */
    private void finishIfEmpty() {
        OptionalInt remaining =
                isFinal ? OptionalInt.empty() : processes.ofUser().findFirst();
        if (remaining.isPresent() && !exits.add(remaining.getAsInt())) {
            remaining = processes.ofUser().findFirst();
            remaining.ifPresent(exits::add);
        }
        if (remaining.isPresent()) {
            readEarly();
            return;
        }
        if (read() && !isFinal) {
            isFinal = true;
            end = Instant.now();
        }
        listener.countersRead();
    }

    /** Says whether every counter that the step has had could still be read. */
    private boolean read() {
        boolean whole = sensors.read();
        if (requestedBytes == null && directories != null) {
            // On v2 Slurm limits the user's processes alone.
            requestedBytes = (cgroup.isV2() ? cgroup.child("user") : cgroup).requestBytes();
        }
        readNanos = System.nanoTime();
        return whole;
    }
}
