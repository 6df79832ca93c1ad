package org.jobtally.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.proc.ProcFiles;

/**
 * A {@code /proc} for the storm's pids. Each is a link to a real, idle process of that command's name, so that a look
 * at a running process costs what it does on a node.
 */
final class StandIns implements AutoCloseable {
    private static final String NOBODY = "65534";

    private final Map<String, Process> processes = new HashMap<>();
    private final Path proc;

    StandIns(Path scratch) throws IOException {
        proc = Files.createDirectory(scratch.resolve("proc"));
        for (String command : Storm.COMMANDS) {
            Path program =
                    Files.copy(Path.of("/bin/cat"), scratch.resolve(command), StandardCopyOption.COPY_ATTRIBUTES);
            processes.put(command, new ProcessBuilder(asAUser(program.toString())).start());
        }
        for (Map.Entry<String, Process> standIn : processes.entrySet()) {
            Path target = Path.of("/proc/" + standIn.getValue().pid());
            for (int pid = Storm.PARENT_PID; pid < Storm.FIRST_PID + Storm.PIDS; pid++) {
                if (Storm.commandOf(pid).equals(standIn.getKey())) {
                    Files.createSymbolicLink(proc.resolve(Integer.toString(pid)), target);
                }
            }
        }
    }

    /** A job's processes are not root's, which spares the collector a check of each. */
    private static List<String> asAUser(String program) {
        return Libc.geteuid() == 0 ? List.of("setpriv", "--reuid", NOBODY, program) : List.of(program);
    }

    ProcFiles proc() {
        return new ProcFiles(proc);
    }

    @Override
    public void close() {
        processes.values().forEach(Process::destroy);
    }
}
