package org.jobtally.cli.run;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import jnr.ffi.Memory;
import jnr.ffi.Pointer;

/** One call of {@code posix_spawn}. */
final class Spawn {
    /** Room for posix_spawnattr_t or posix_spawn_file_actions_t, whose sizes libc keeps to itself. */
    private static final int OPAQUE_BYTES = 1024;

    private static final int SIGSET_BYTES = 128;
    private static final short SET_SIGNAL_MASK = 0x08;
    /** Other threads may open this many files between the listing and the spawn. */
    private static final int SPARE_DESCRIPTORS = 32;

    private Spawn() {}

    /** Finds a program of the base system without PATH, which is the user's. */
    static String systemProgram(String name) throws IOException {
        for (String directory : List.of("/usr/bin/", "/bin/")) {
            if (new File(directory + name).canExecute()) {
                return directory + name;
            }
        }
        throw new IOException("run needs the program " + name + " in /usr/bin");
    }

    /**
     * Starts the program at the first argument's path, and returns its pid.
     *
     * @param descriptors for each one that the child is to have, ours that it copies; all others are closed
     */
    static int start(
            List<RawText> arguments, List<RawText> environment, Map<Integer, Integer> descriptors, boolean blockSignals)
            throws IOException {
        Pointer actions = Memory.allocateDirect(Posix.RUNTIME, OPAQUE_BYTES);
        Pointer attributes = Memory.allocateDirect(Posix.RUNTIME, OPAQUE_BYTES);
        Pointer argv = stringArray(arguments);
        Pointer envp = stringArray(environment);
        byte[] blocked = new byte[SIGSET_BYTES];
        Arrays.fill(blocked, (byte) (blockSignals ? 0xff : 0));
        Posix.C.posix_spawnattr_init(attributes);
        Posix.C.posix_spawnattr_setsigmask(attributes, blocked);
        Posix.C.posix_spawnattr_setflags(attributes, SET_SIGNAL_MASK);
        Posix.C.posix_spawn_file_actions_init(actions);
        try {
            descriptors.forEach((theirs, ours) -> {
                if (!theirs.equals(ours)) {
                    Posix.C.posix_spawn_file_actions_adddup2(actions, ours, theirs);
                }
            });
            for (int fd = highestDescriptor() + SPARE_DESCRIPTORS; fd >= 0; fd--) {
                if (!descriptors.containsKey(fd)) {
                    Posix.C.posix_spawn_file_actions_addclose(actions, fd);
                }
            }
            int[] pid = new int[1];
            int errno = Posix.C.posix_spawn(pid, Posix.terminated(arguments.get(0)), actions, attributes, argv, envp);
            if (errno != 0) {
                throw new IOException("cannot start " + arguments.get(0) + ": " + Posix.C.strerror(errno));
            }
            return pid[0];
        } finally {
            Posix.C.posix_spawn_file_actions_destroy(actions);
            Reference.reachabilityFence(List.of(actions, attributes, argv, envp));
        }
    }

    private static int highestDescriptor() throws IOException {
        String[] open = new File("/proc/self/fd").list();
        if (open == null) {
            throw new IOException("cannot list /proc/self/fd");
        }
        int highest = 0;
        for (String fd : open) {
            highest = Math.max(highest, Integer.parseInt(fd));
        }
        return highest;
    }

    /** One block: the pointers, a null, then the strings. */
    private static Pointer stringArray(List<RawText> strings) {
        int offset = (strings.size() + 1) * Long.BYTES;
        int size = offset;
        for (RawText string : strings) {
            size += string.length() + 1;
        }
        Pointer block = Memory.allocateDirect(Posix.RUNTIME, size, true);
        for (int i = 0; i < strings.size(); i++) {
            byte[] bytes = strings.get(i).bytes();
            block.putAddress((long) i * Long.BYTES, block.address() + offset);
            block.put(offset, bytes, 0, bytes.length);
            offset += bytes.length + 1;
        }
        return block;
    }
}
