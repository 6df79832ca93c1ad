package org.jobtally.cli.run;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks for a command as {@code execvp} will, so that a typing mistake gets one line and no report. */
final class CommandSearch {
    private static final int EXISTS = 0;
    private static final int EXECUTABLE = 1;
    private static final int NOT_EXECUTABLE_EXIT = 126;
    private static final int NOT_FOUND_EXIT = 127;

    /** @param exitCode the one that a shell would give */
    record Missing(String message, int exitCode) {}

    private CommandSearch() {}

    /** Null if the command may well start. */
    static @Nullable Missing check(RawText name, @Nullable RawText searchPath, Invoker invoker) {
        List<String> candidates = new ArrayList<>();
        if (name.latin1().contains("/")) {
            candidates.add(name.latin1());
        } else if (name.length() > 0) {
            for (String directory : (searchPath == null ? "/bin:/usr/bin" : searchPath.latin1()).split(":", -1)) {
                candidates.add((directory.isEmpty() ? "." : directory) + "/" + name.latin1());
            }
        }
        Missing missing = new Missing(name + ": command not found", NOT_FOUND_EXIT);
        for (String candidate : candidates) {
            boolean directory = allows(candidate + "/", EXISTS);
            if (!directory && allows(candidate, EXECUTABLE)) {
                return null;
            }
            if (allows(candidate, EXISTS)) {
                missing = new Missing(
                        name + (directory ? ": is a directory" : ": is not executable"), NOT_EXECUTABLE_EXIT);
            } else if (invoker.throughSudo() && Posix.errno() == Posix.EACCES) {
                // A file server can hide from root what the invoker may run.
                return null;
            }
        }
        return missing;
    }

    private static boolean allows(String latin1Path, int mode) {
        return Posix.C.access(Posix.terminated(new RawText(latin1Path)), mode) == 0;
    }
}
