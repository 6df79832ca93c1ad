package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jspecify.annotations.Nullable;

/** What this node's slurmd says of itself. The controller is never asked. */
final class SlurmdQueries {
    private static final String CONFIGLESS_FILE = "/run/slurm/conf/slurm.conf";
    /** The packages' own place, a build from source, an older Debian, and configless mode. */
    private static final List<String> USUAL_FILES = List.of(
            "/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf", "/etc/slurm-llnl/slurm.conf", CONFIGLESS_FILE);

    private static final Pattern RELEASE = Pattern.compile("(\\d\\d)\\.\\d\\d\\.");
    private static final int FIRST_YEAR_OF_SEVERAL_PROLOGS = 24;

    private SlurmdQueries() {}

    /** The file that SLURM_CONF names, else that of the running slurmd, else the first in a usual place. */
    static @Nullable Path configFile() {
        String variable = System.getenv("SLURM_CONF");
        if (variable != null && !variable.isBlank()) {
            return Path.of(variable);
        }
        return running()
                .map(pid -> configFile(ProcFiles.SYSTEM.arguments(pid), ProcFiles.SYSTEM.environment(pid)))
                .or(() ->
                        USUAL_FILES.stream().map(Path::of).filter(Files::exists).findFirst())
                .orElse(null);
    }

    static @Nullable Path configFile(List<String> arguments, Map<String, String> environment) {
        String file = environment.get("SLURM_CONF");
        for (int i = 1; i < arguments.size(); i++) {
            String argument = arguments.get(i);
            if (argument.startsWith("--conf-server")) {
                return Path.of(CONFIGLESS_FILE);
            } else if (argument.equals("-f") && i + 1 < arguments.size()) {
                file = arguments.get(i + 1);
            } else if (argument.startsWith("-f/")) {
                file = argument.substring(2);
            }
        }
        return file == null ? null : Path.of(file);
    }

    /** From 24.05 every Prolog and Epilog line counts; before it, and if the release is unknown, only the last. */
    static boolean runsSeveralPrologs() {
        String program = running().map(pid -> "/proc/" + pid + "/exe").orElse("slurmd");
        try {
            Process slurmd = new ProcessBuilder(program, "-V").start();
            Matcher release =
                    RELEASE.matcher(new String(slurmd.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
            return release.find() && Integer.parseInt(release.group(1)) >= FIRST_YEAR_OF_SEVERAL_PROLOGS;
        } catch (IOException e) {
            return false;
        }
    }

    /** Only root's counts, since anyone can give a process that name. */
    private static Optional<Integer> running() {
        return ProcessHandle.allProcesses()
                .map(process -> (int) process.pid())
                .filter(pid -> {
                    ProcessStatus status = ProcFiles.SYSTEM.status(pid);
                    return status != null && status.name().equals("slurmd") && status.uid() == 0;
                })
                .findFirst();
    }
}
