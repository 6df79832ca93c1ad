package org.jobtally.cli.run;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks for a command as {@code execvp} will, so that a typing mistake gets one line and no report. */
final class CommandSearch {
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
            Path path = new RawText(candidate).toPath();
            boolean directory = Files.isDirectory(path);
            if (!directory && Files.isExecutable(path)) {
                return null;
            }
            if (Files.exists(path)) {
                missing = new Missing(
                        name + (directory ? ": is a directory" : ": is not executable"), NOT_EXECUTABLE_EXIT);
            } else if (invoker.throughSudo() && !Files.notExists(path)) {
                // A file server can hide from root what the invoker may run.
                return null;
            }
        }
        return missing;
    }
}
