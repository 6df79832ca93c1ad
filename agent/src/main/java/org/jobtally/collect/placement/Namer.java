package org.jobtally.collect.placement;

import static org.jobtally.collect.placement.SlurmProgram.STEP_DAEMON;
import static org.jobtally.collect.placement.SlurmProgram.TASK_EPILOG;
import static org.jobtally.collect.placement.SlurmProgram.TASK_PROLOG;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jobtally.collect.naming.CommandRules;
import org.jobtally.collect.naming.Executables;
import org.jobtally.collect.naming.Invocation;
import org.jobtally.collect.naming.NameCache;
import org.jobtally.collect.naming.Scripts;
import org.jobtally.collect.naming.SrunOptions;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Gives each process of a job its command and script, from {@code /proc} for those that live long enough. While the job's
 * reader hangs, they go by their exit records alone.
 */
final class Namer {
    private final CommandRules rules;
    private final ProcFiles proc;
    private final LongSupplier clock;
    private final Consumer<TrackedProcess> hookFound;
    private final NameCache names;
    private final Executables systemInterpreters;
    private final ArrayDeque<JobProcesses> waiting = new ArrayDeque<>();
    private boolean hasEvents;

    Namer(CommandRules rules, ProcFiles proc, LongSupplier clock, Consumer<TrackedProcess> hookFound) {
        this.rules = rules;
        this.proc = proc;
        this.clock = clock;
        this.hookFound = hookFound;
        this.names = new NameCache(rules);
        this.systemInterpreters = Executables.ofSystemInterpreters(rules);
    }

    void listening(boolean withEvents) {
        hasEvents = withEvents;
    }

    void want(TrackedProcess process) {
        JobProcesses job = process.job;
        if (!process.awaitsName && job != null) {
            process.awaitsName = true;
            job.unnamed.addLast(process);
            if (!job.naming) {
                job.naming = true;
                waiting.addLast(job);
            }
        }
    }

    void exec(TrackedProcess process, long nanos) {
        if (nanos - process.programSinceNanos >= EarlierProgram.MIN_CPU_NANOS && process.job != null) {
            keepProgram(process, nanos);
        }
        process.programSinceNanos = nanos;
        process.children.reset(nanos);
        process.programPeakBytes = 0;
        process.nameChecked = false;
        readAgain(process);
    }

    void readAgain(TrackedProcess process) {
        process.execs++;
        process.forgetName();
        want(process);
    }

    /** Starts to read the waiting processes that are still alive; the others cost nothing. */
    void readWaiting() {
        for (JobProcesses job = waiting.pollFirst(); job != null; job = waiting.pollFirst()) {
            readNext(job);
        }
    }

    /** Whether a read is under way that can still change how an ended process counts. */
    static boolean isPending(TrackedProcess process) {
        TrackedProcess parent = process.parent();
        return process.beingRead || process.awaitsName || (parent != null && (parent.beingRead || parent.awaitsName));
    }

    void nameExited(TrackedProcess process, JobProcesses job, ProcessFigures figures) {
        ThreadTotals threads = process.threads;
        NameCache.Name name = names.get(threads.nameHead, threads.nameTail);
        TrackedProcess named =
                process.command == null && threads.forkedWithoutExec ? unchangedParent(process) : process;
        boolean current =
                hasEvents || threads.forkedWithoutExec || name.processName().equals(named.nameWhenRead);
        String command = current ? named.command : null;
        figures.script = command == null ? null : named.script;
        if (command == null) {
            command = job.executables.command(threads.exeDevice, threads.exeInode);
        } else if (!named.loaded && (!command.equals(name.command()) || Scripts.isInterpreter(command))) {
            job.executables.learn(threads.exeDevice, threads.exeInode, command);
        }
        if (command == null) {
            command = systemInterpreters.command(threads.exeDevice, threads.exeInode);
        }
        figures.processName = name.processName();
        figures.command = command == null ? name.command() : command;
        // An srun whose arguments were never read may have asked.
        if (process.command == null && !threads.forkedWithoutExec && figures.command.equals("srun")) {
            job.account.stepAskedForMemory();
        }
    }

    void nameSampled(TrackedProcess process, ProcessSample sample, ProcessFigures figures) {
        TrackedProcess named = process.command == null ? unchangedParent(process) : process;
        boolean current = hasEvents || sample.name().equals(named.nameWhenRead);
        figures.processName = sample.name();
        figures.command = current && named.command != null ? named.command : rules.ofName(sample.name());
        figures.script = current ? named.script : null;
    }

    /** A fork runs its parent's program, which may have been learned only after the fork. */
    private static TrackedProcess unchangedParent(TrackedProcess process) {
        return Objects.requireNonNullElse(process.unchangedParent(), process);
    }

    /** Its parent was named before it, though perhaps not yet at the fork. */
    private static @Nullable String poolScript(TrackedProcess worker) {
        TrackedProcess parent = worker.parent();
        TrackedProcess named = parent == null || parent.command != null ? parent : unchangedParent(parent);
        return named != null && Invocation.startsPools(named.command) ? named.script : worker.poolScriptAtFork;
    }

    /** A task waits for its prolog as a fork of the step daemon, which is no program of the user's. */
    private static void keepProgram(TrackedProcess process, long nanos) {
        TrackedProcess named = process.command == null ? unchangedParent(process) : process;
        if (named.command == null
                || STEP_DAEMON.is(named.command)
                || process.earlierPrograms.size() == EarlierProgram.MAX_PROGRAMS) {
            return;
        }
        EarlierProgram program = new EarlierProgram(process, named.command, named.script, nanos);
        if (!process.threads.hasLeader) {
            program.takePeak(process.threads);
        }
        process.earlierPrograms = new ArrayList<>(process.earlierPrograms);
        process.earlierPrograms.add(program);
    }

    private void readNext(JobProcesses job) {
        List<Lookup> batch = null;
        while (!job.unnamed.isEmpty() && (batch == null || batch.size() < JobReader.PROCESSES_A_READ)) {
            TrackedProcess process = job.unnamed.removeFirst();
            boolean wanted = process.awaitsName && process.inTable && !process.closing;
            process.awaitsName = false;
            if (wanted && process.job == job) {
                batch = batch == null ? new ArrayList<>() : batch;
                batch.add(new Lookup(process));
            } else if (wanted) {
                want(process);
            }
        }
        job.naming = batch != null;
        if (batch != null) {
            read(job, batch);
        }
    }

    private void read(JobProcesses job, List<Lookup> batch) {
        var read = job.reader.read(() -> {
            batch.forEach(Lookup::read);
            return batch;
        });
        Log.ifFails("naming processes", read.handle((unused, failure) -> {
            batch.forEach(lookup -> lookup.finish(failure == null));
            if (failure == null) {
                readNext(job);
            } else {
                job.unnamed.forEach(process -> process.awaitsName = false);
                job.unnamed.clear();
                job.naming = false;
            }
            return batch;
        }));
    }

    /** One process's reading. Only {@link #read} runs off the loop. */
    private final class Lookup {
        private final ProcessRef ref;
        private final int execs;
        private final @Nullable Invocation known;
        private final @Nullable EarlierProgram replaced;
        private @Nullable Invocation found;
        private @Nullable String name;
        private @Nullable ProcessStatus status;
        private @Nullable ProcessSample sample;
        private boolean asksForMemory;

        Lookup(TrackedProcess process) {
            EarlierProgram last = process.lastEarlierProgram();
            ref = new ProcessRef(process);
            execs = process.execs;
            known = process.script == null ? null : new Invocation(process.command, process.script, false, false);
            replaced = last != null && last.takeUnread() ? last : null;
            process.beingRead = true;
            process.underUser = process.underUser || proc.isUnprivileged(process.pid);
        }

        void read() {
            int pid = ref.pid();
            sample = replaced == null ? null : proc.sample(pid);
            String executable = proc.executableName(pid);
            name = hasEvents ? null : proc.name(pid);
            if (executable == null) {
                return;
            }
            asksForMemory = executable.equals("srun") && SrunOptions.askForMemory(arguments(pid, executable));
            boolean same = known != null && Objects.equals(known.command(), rules.ofExecutable(executable));
            found = same ? known : Invocation.of(rules, executable, () -> arguments(pid, executable));
        }

        private List<String> arguments(int pid, String executable) {
            List<String> arguments = proc.arguments(pid);
            status = proc.status(pid);
            // After another exec these would be another program's arguments, and no script's name.
            return executable.equals(proc.executableName(pid)) ? arguments : List.of();
        }

        void finish(boolean read) {
            TrackedProcess process = ref.process();
            if (!ref.isCurrent()) {
                return;
            }
            process.beingRead = false;
            if (read && asksForMemory && process.job != null) {
                process.job.account.stepAskedForMemory();
            }
            if (read && replaced != null && sample != null) {
                replaced.readAfter(sample, clock.getAsLong());
            }
            if (!read || found == null || process.execs != execs) {
                return;
            }
            if (sample != null) {
                process.sampled(sample, clock.getAsLong());
            }
            process.readPeak(status == null ? null : status.bytes("VmHWM"), clock.getAsLong());
            process.command = found.command();
            process.script = found.poolWorker() ? poolScript(process) : found.script();
            process.loaded = found.loaded();
            process.nameWhenRead = name;
            if (TASK_PROLOG.is(process.script) || TASK_EPILOG.is(process.script)) {
                hookFound.accept(process);
            }
        }
    }
}
