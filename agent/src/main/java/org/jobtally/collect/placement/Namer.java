package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jobtally.collect.naming.CommandRules;
import org.jobtally.collect.naming.Executables;
import org.jobtally.collect.naming.NameCache;
import org.jobtally.collect.naming.Scripts;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.ProcessFigures;

/** Gives each process of a job its command and script, by a look at those that live long enough. */
public final class Namer {
    private final CommandRules rules;
    private final ProcFiles proc;
    private final Executor loop;
    private final Executor slowReads;
    private final NameCache names;
    private final Executables systemInterpreters;
    private final ArrayDeque<Tracked> waiting = new ArrayDeque<>();
    private boolean execsHeard;

    /** @param slowReads where the arguments are read, which can hang; if it refuses, the script stays unknown */
    public Namer(
            CommandRules rules, Executables systemInterpreters, ProcFiles proc, Executor loop, Executor slowReads) {
        this.rules = rules;
        this.systemInterpreters = systemInterpreters;
        this.proc = proc;
        this.loop = loop;
        this.slowReads = slowReads;
        this.names = new NameCache(rules);
    }

    void execsHeard(boolean heard) {
        execsHeard = heard;
    }

    void want(Tracked process) {
        if (!process.awaitsName && process.job != null) {
            process.awaitsName = true;
            waiting.addLast(process);
        }
    }

    /** Looks at the waiting processes that are still alive; the others cost nothing. */
    void lookAtWaiting() {
        for (Tracked process = waiting.pollFirst(); process != null; process = waiting.pollFirst()) {
            if (process.awaitsName && process.inTable && !process.closing) {
                lookAt(process);
            }
            process.awaitsName = false;
        }
    }

    void nameExited(Tracked process, Members job, ProcessFigures figures) {
        ThreadTotals threads = process.threads;
        NameCache.Name name = names.get(threads.nameHead, threads.nameTail);
        Tracked named = process.command == null && threads.forkedWithoutExec ? unchangedParent(process) : process;
        boolean current =
                execsHeard || threads.forkedWithoutExec || name.processName().equals(named.nameWhenRead);
        String command = current ? named.command : null;
        figures.script = command == null ? null : named.script;
        if (command == null) {
            command = job.executables.command(threads.exeDevice, threads.exeInode);
        } else if (!command.equals(name.command()) || Scripts.isInterpreter(command)) {
            job.executables.learn(threads.exeDevice, threads.exeInode, command);
        }
        if (command == null) {
            command = systemInterpreters.command(threads.exeDevice, threads.exeInode);
        }
        figures.processName = name.processName();
        figures.command = command == null ? name.command() : command;
    }

    void nameSampled(Tracked process, ProcessSample sample, ProcessFigures figures) {
        Tracked named = process.command == null ? unchangedParent(process) : process;
        boolean current = execsHeard || sample.name().equals(named.nameWhenRead);
        figures.processName = sample.name();
        figures.command = current && named.command != null ? named.command : rules.ofName(sample.name());
        figures.script = current ? named.script : null;
    }

    /** A fork runs its parent's program, which may have been learned only after the fork. */
    private static Tracked unchangedParent(Tracked process) {
        Tracked parent = process.parent();
        boolean same =
                parent != null && process.forkHeard && process.execs == 0 && parent.execs == process.parentExecsAtFork;
        return same && parent != null ? parent : process;
    }

    private void lookAt(Tracked process) {
        String executable = proc.executableName(process.pid);
        if (executable == null) {
            return;
        }
        String command = rules.ofExecutable(executable);
        if (!Objects.equals(command, process.command)) {
            process.script = null;
        }
        process.command = command;
        process.nameWhenRead = execsHeard ? null : proc.name(process.pid);
        process.underUser = process.underUser || proc.isUnprivileged(process.pid);
        if (command != null && process.script == null && Scripts.isInterpreter(command)) {
            readScript(process, command);
        }
    }

    private void readScript(Tracked process, String command) {
        int pid = process.pid;
        int serial = process.serial;
        int execs = process.execs;
        try {
            slowReads.execute(() -> {
                List<String> arguments = proc.arguments(pid);
                // After another exec these would be another program's arguments, and no script's name.
                String executable = proc.executableName(pid);
                boolean same = executable != null && command.equals(rules.ofExecutable(executable));
                String script = same ? Scripts.find(command, arguments) : null;
                if (script != null) {
                    loop.execute(() -> {
                        if (process.serial == serial && process.execs == execs) {
                            process.script = script;
                        }
                    });
                }
            });
        } catch (RejectedExecutionException busy) {
            return;
        }
    }
}
