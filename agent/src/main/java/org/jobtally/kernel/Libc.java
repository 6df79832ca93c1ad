package org.jobtally.kernel;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Platform;
import jnr.ffi.Runtime;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;

/** System calls on x86-64 and aarch64. Each descriptor made here is non-blocking and closed on exec. */
public final class Libc {
    public static final int O_RDONLY = 0;

    static final boolean X86_64 = Platform.getNativePlatform().getCPU() == Platform.CPU.X86_64;

    public static final int O_NOFOLLOW = X86_64 ? 0x20000 : 0x8000;
    private static final int O_NONBLOCK = 0x800;
    private static final int O_CLOEXEC = 0x80000;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    // By number, where the oldest supported glibc has no wrapper or its wrapper acts on every thread.
    private static final long SYS_PIDFD_OPEN = 434;
    private static final long SYS_GETTID = X86_64 ? 186 : 178;
    private static final long SYS_SETGROUPS = X86_64 ? 116 : 159;

    /** Public, since jnr-ffi implements it from another class loader. */
    public interface C {
        int open(@In byte[] path, int flags);

        long read(int fd, @Out byte[] buffer, long length);

        long pread(int fd, @Out byte[] buffer, long length, long offset);

        long write(int fd, @In byte[] data, long length);

        int close(int fd);

        int eventfd(int count, int flags);

        int inotify_init1(int flags);

        int inotify_add_watch(int fd, @In byte[] path, int mask);

        int inotify_rm_watch(int fd, int watch);

        int epoll_create1(int flags);

        int epoll_ctl(int epoll, int operation, int fd, @In int[] event);

        int epoll_wait(int epoll, @Out int[] events, int count, int timeoutMillis);

        int geteuid();

        int setfsuid(int uid);

        int setfsgid(int gid);

        long syscall(long number, long first, long second);

        long syscall(long number, long first, @In int[] second);

        String strerror(int errno);
    }

    static final C CALLS = LibraryLoader.create(C.class)
            .failImmediately()
            .load(Platform.getNativePlatform().getStandardCLibraryName());
    private static final Runtime RUNTIME = Runtime.getRuntime(CALLS);

    private Libc() {}

    public static int open(Path file, int flags) throws SystemCallException {
        return check(CALLS.open(terminated(file), flags | O_NONBLOCK | O_CLOEXEC), "open", file);
    }

    /** Returns how many bytes it read: 0 if none are ready, or at the end. */
    public static int read(int fd, byte[] buffer) throws SystemCallException {
        long count = CALLS.read(fd, buffer, buffer.length);
        return count < 0 && isTransient(RUNTIME.getLastError()) ? 0 : check(count, "read");
    }

    /** Reads from an offset; from 0, a kernel file gives its present content. */
    public static int pread(int fd, byte[] buffer, long offset) throws SystemCallException {
        return check(CALLS.pread(fd, buffer, buffer.length, offset), "read");
    }

    public static int write(int fd, byte[] data) throws SystemCallException {
        return check(CALLS.write(fd, data, data.length), "write");
    }

    /** Linux frees the descriptor whatever close(2) returns. */
    public static void close(int fd) {
        CALLS.close(fd);
    }

    public static int eventfd() throws SystemCallException {
        return check(CALLS.eventfd(0, O_NONBLOCK | O_CLOEXEC), "make an eventfd");
    }

    public static int inotifyInit() throws SystemCallException {
        return check(CALLS.inotify_init1(O_NONBLOCK | O_CLOEXEC), "start inotify");
    }

    /** Returns the watch descriptor. */
    public static int inotifyAddWatch(int fd, Path path, int mask) throws SystemCallException {
        return check(CALLS.inotify_add_watch(fd, terminated(path), mask), "watch", path);
    }

    /** A watch that the kernel has removed already is no fault. */
    public static void inotifyRemoveWatch(int fd, int watch) {
        CALLS.inotify_rm_watch(fd, watch);
    }

    /** A descriptor that becomes readable when the process ends. ENOSYS before Linux 5.3, ESRCH if it is gone. */
    public static int pidfdOpen(int pid) throws SystemCallException {
        return check(CALLS.syscall(SYS_PIDFD_OPEN, pid, 0), "open a pidfd");
    }

    public static long geteuid() {
        return Integer.toUnsignedLong(CALLS.geteuid());
    }

    /** The kernel's id of the calling thread. */
    public static int gettid() {
        return (int) CALLS.syscall(SYS_GETTID, 0, 0);
    }

    /** Sets the user as whom the calling thread alone uses files, and returns the one before. */
    public static long setfsuid(long uid) throws SystemCallException {
        int before = CALLS.setfsuid((int) uid);
        // The call reports no failure, and the invalid id -1 only reads.
        if (Integer.toUnsignedLong(CALLS.setfsuid(-1)) != uid) {
            throw failure("use files as uid " + uid, SystemCallException.EPERM);
        }
        return Integer.toUnsignedLong(before);
    }

    /** Sets the group as which the calling thread alone uses files, and returns the one before. */
    public static long setfsgid(long gid) throws SystemCallException {
        int before = CALLS.setfsgid((int) gid);
        if (Integer.toUnsignedLong(CALLS.setfsgid(-1)) != gid) {
            throw failure("use files as gid " + gid, SystemCallException.EPERM);
        }
        return Integer.toUnsignedLong(before);
    }

    /** Sets the supplementary groups of the calling thread alone. */
    public static void setThreadGroups(int... gids) throws SystemCallException {
        check(CALLS.syscall(SYS_SETGROUPS, gids.length, gids), "set a thread's groups");
    }

    static int epollCreate() throws SystemCallException {
        return check(CALLS.epoll_create1(O_CLOEXEC), "make an epoll set");
    }

    static int check(long result, String operation) throws SystemCallException {
        if (result < 0) {
            throw failure(operation, RUNTIME.getLastError());
        }
        return (int) result;
    }

    private static int check(int result, String operation, Path path) throws SystemCallException {
        if (result < 0) {
            int errno = RUNTIME.getLastError();
            throw failure(operation + " " + path, errno);
        }
        return result;
    }

    private static boolean isTransient(int errno) {
        return errno == EAGAIN || errno == EINTR;
    }

    private static SystemCallException failure(String operation, int errno) {
        return new SystemCallException("cannot " + operation + ": " + CALLS.strerror(errno), errno);
    }

    private static byte[] terminated(Path path) {
        return (path.toString() + '\0').getBytes(StandardCharsets.UTF_8);
    }
}
