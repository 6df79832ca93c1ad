package org.jobtally.cli.run;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import jnr.ffi.LibraryLoader;
import jnr.ffi.LibraryOption;
import jnr.ffi.Pointer;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;

/**
 * The C calls that start and await a command. {@link ProcessBuilder} cannot do it: it recodes arguments, closes
 * inherited descriptors and hides how a process ended. Numbers are those of Linux on x86-64 and aarch64.
 */
final class Posix {
    static final int EINTR = 4;
    static final int SIGQUIT = 3;
    static final long SIG_DFL = 0;
    static final long SIG_IGN = 1;

    /** Addresses pass as longs and text as bytes that end in NUL. */
    public interface Calls {
        int posix_spawn(
                @Out int[] pid, @In byte[] path, Pointer actions, Pointer attributes, Pointer argv, Pointer envp);

        int posix_spawn_file_actions_init(Pointer actions);

        int posix_spawn_file_actions_addclose(Pointer actions, int fd);

        int posix_spawn_file_actions_adddup2(Pointer actions, int from, int to);

        int posix_spawn_file_actions_destroy(Pointer actions);

        int posix_spawnattr_init(Pointer attributes);

        int posix_spawnattr_setflags(Pointer attributes, short flags);

        int posix_spawnattr_setsigmask(Pointer attributes, @In byte[] signals);

        int wait4(int pid, @Out int[] status, int options, @Out long[] usage);

        int kill(int pid, int signal);

        long signal(int signal, long handler);

        int getpgid(int pid);

        int prctl(int option, long argument);

        int geteuid();

        long getpwuid(int uid);

        int initgroups(@In byte[] user, int gid);

        int setgroups(long count, @In int[] groups);

        int setfsuid(int uid);

        int setfsgid(int gid);

        int pipe(@Out int[] ends);

        long write(int fd, @In byte[] bytes, long count);

        int close(int fd);

        String strerror(int errno);
    }

    static final Calls C = LibraryLoader.loadLibrary(Calls.class, Map.of(LibraryOption.SaveError, true), "libc.so.6");
    static final jnr.ffi.Runtime RUNTIME = jnr.ffi.Runtime.getSystemRuntime();

    private Posix() {}

    static int errno() {
        return RUNTIME.getLastError();
    }

    /** The failure of the call that this thread made last. */
    static IOException failure(String what) {
        int errno = errno();
        return new IOException(what + ": " + C.strerror(errno));
    }

    /** The end to read, and the end to write. A child gets neither unless {@link Spawn} is told so. */
    static int[] pipe() throws IOException {
        int[] ends = new int[2];
        if (C.pipe(ends) != 0) {
            throw failure("cannot make a pipe");
        }
        return ends;
    }

    static byte[] terminated(RawText text) {
        return Arrays.copyOf(text.bytes(), text.length() + 1);
    }
}
