package org.jobtally.cli.run;

import java.io.File;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jobtally.netlink.CFunction;
import org.jobtally.netlink.CFunction.Out;

/** One call of {@code posix_spawn}. */
final class Spawn {
    /** Room for posix_spawnattr_t or posix_spawn_file_actions_t, whose sizes libc keeps to itself. */
    private static final int OPAQUE_BYTES = 1024;

    private static final int SIGSET_BYTES = 128;
    private static final short SET_SIGNAL_MASK = 0x08;
    /** Other threads may open this many files between the listing and the spawn. */
    private static final int SPARE_DESCRIPTORS = 32;

    private static final CFunction POSIX_SPAWN = new CFunction("posix_spawn");
    private static final CFunction ACTIONS_INIT = new CFunction("posix_spawn_file_actions_init");
    private static final CFunction ACTIONS_ADDCLOSE = new CFunction("posix_spawn_file_actions_addclose");
    private static final CFunction ACTIONS_ADDDUP2 = new CFunction("posix_spawn_file_actions_adddup2");
    private static final CFunction ACTIONS_DESTROY = new CFunction("posix_spawn_file_actions_destroy");
    private static final CFunction ATTRIBUTES_INIT = new CFunction("posix_spawnattr_init");
    private static final CFunction ATTRIBUTES_SETFLAGS = new CFunction("posix_spawnattr_setflags");
    private static final CFunction ATTRIBUTES_SETSIGMASK = new CFunction("posix_spawnattr_setsigmask");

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
        ByteBuffer opaque = ByteBuffer.allocateDirect(2 * OPAQUE_BYTES);
        long actions = CFunction.addressOf(opaque);
        long attributes = actions + OPAQUE_BYTES;
        ByteBuffer argv = stringArray(arguments);
        ByteBuffer envp = stringArray(environment);
        byte[] blocked = new byte[SIGSET_BYTES];
        Arrays.fill(blocked, (byte) (blockSignals ? 0xff : 0));
        ATTRIBUTES_INIT.call(attributes);
        ATTRIBUTES_SETSIGMASK.call(attributes, blocked);
        ATTRIBUTES_SETFLAGS.call(attributes, SET_SIGNAL_MASK);
        ACTIONS_INIT.call(actions);
        try {
            descriptors.forEach((theirs, ours) -> {
                if (!theirs.equals(ours)) {
                    ACTIONS_ADDDUP2.call(actions, ours, theirs);
                }
            });
            for (int fd = highestDescriptor() + SPARE_DESCRIPTORS; fd >= 0; fd--) {
                if (!descriptors.containsKey(fd)) {
                    ACTIONS_ADDCLOSE.call(actions, fd);
                }
            }
            int[] pid = new int[1];
            int errno = POSIX_SPAWN.call(
                    new Out(pid),
                    Posix.terminated(arguments.get(0)),
                    actions,
                    attributes,
                    CFunction.addressOf(argv),
                    CFunction.addressOf(envp));
            if (errno != 0) {
                throw new IOException("cannot start " + arguments.get(0) + ": " + CFunction.strerror(errno));
            }
            return pid[0];
        } finally {
            ACTIONS_DESTROY.call(actions);
            Reference.reachabilityFence(List.of(opaque, argv, envp));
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
    private static ByteBuffer stringArray(List<RawText> strings) {
        int offset = (strings.size() + 1) * Long.BYTES;
        int size = offset;
        for (RawText string : strings) {
            size += string.length() + 1;
        }
        ByteBuffer block = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
        for (int i = 0; i < strings.size(); i++) {
            byte[] bytes = strings.get(i).bytes();
            block.putLong(i * Long.BYTES, CFunction.addressOf(block) + offset);
            block.put(offset, bytes);
            offset += bytes.length + 1;
        }
        return block;
    }
}
