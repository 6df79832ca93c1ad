package org.jobtally.collect.naming;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jobtally.kernel.Mount;
import org.jspecify.annotations.Nullable;

/** Commands by their executable's device and inode, which is all that an exit record says of it. The oldest give way. */
public final class Executables {
    private static final int MAX_KNOWN = 32;
    private static final List<String> SYSTEM_INTERPRETERS = List.of(
            "/bin/sh",
            "/bin/bash",
            "/bin/tcsh",
            "/bin/zsh",
            "/usr/bin/awk",
            "/usr/bin/perl",
            "/usr/bin/python3",
            "/usr/libexec/platform-python");

    private record Known(long device, long inode, String command) {}

    private final List<Known> known = new ArrayList<>();

    /** The system's interpreters, whose scripts often end before they can be looked at. */
    public static Executables ofSystemInterpreters(CommandRules rules) {
        Executables executables = new Executables();
        MountDevices mounts = new MountDevices(Mount.readAll());
        for (String interpreter : SYSTEM_INTERPRETERS) {
            try {
                Path file = Path.of(interpreter).toRealPath();
                String command = rules.ofExecutable(String.valueOf(file.getFileName()));
                if (command != null
                        && Files.getAttribute(file, "unix:dev") instanceof Long device
                        && Files.getAttribute(file, "unix:ino") instanceof Long inode) {
                    executables.learn(Objects.requireNonNullElse(mounts.deviceOf(file), device), inode, command);
                }
            } catch (IOException notInstalled) {
                // Few systems have them all.
            }
        }
        return executables;
    }

    public @Nullable String command(long device, long inode) {
        // Newest first: an inode is reused once its file is deleted.
        for (int i = known.size() - 1; i >= 0; i--) {
            Known executable = known.get(i);
            if (executable.inode() == inode && executable.device() == device) {
                return executable.command();
            }
        }
        return null;
    }

    public void learn(long device, long inode, String command) {
        if (inode == 0 || command.equals(command(device, inode))) {
            return;
        }
        if (known.size() == MAX_KNOWN) {
            known.remove(0);
        }
        known.add(new Known(device, inode, command));
    }
}
