package org.jobtally.scheduler;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;

/** Reads the job's id from a step daemon's title, {@code slurmstepd: [123.batch]}. */
final class StepDaemonTitle {
    private static final Pattern TITLE = Pattern.compile("slurmstepd: \\[(\\d{1,10})[.+].*", Pattern.DOTALL);

    private StepDaemonTitle() {}

    /** Only a process of root's is believed. It can hang. */
    static Optional<String> jobIdAmong(int[] pids) {
        return IntStream.of(pids)
                .filter(pid -> {
                    ProcessStatus process = StepProcesses.alive(pid);
                    return process != null && process.uid() == 0;
                })
                .mapToObj(pid -> parse(String.join(" ", ProcFiles.SYSTEM.arguments(pid))))
                .flatMap(Optional::stream)
                .findFirst();
    }

    static Optional<String> parse(String title) {
        Matcher matcher = TITLE.matcher(title);
        return matcher.matches() ? Optional.of(matcher.group(1)) : Optional.empty();
    }
}
