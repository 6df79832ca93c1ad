package org.jobtally.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jobtally.netlink.CFunction;
import org.jobtally.netlink.CFunction.Out;

/** System calls on x86-64 and aarch64. Each descriptor made here is non-blocking and closed on exec. */
public final class Libc {
    public static final int O_RDONLY = 0;

    static final boolean X86_64 = "amd64".equals(System.getProperty("os.arch"));

    public static final int O_NOFOLLOW = X86_64 ? 0x20000 : 0x8000;
    private static final int O_NONBLOCK = 0x800;
    private static final int O_CLOEXEC = 0x80000;
    private static final short AF_UNIX = 1;
    private static final int SOCK_DGRAM = 2;
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EINTR = 4;
    private static final int EAGAIN = 11;
    // By number, where the oldest supported glibc has no wrapper or its wrapper acts on every thread.
    private static final long SYS_PIDFD_OPEN = 434;
    private static final long SYS_GETTID = X86_64 ? 186 : 178;
    private static final long SYS_SETGROUPS = X86_64 ? 116 : 159;

    private static final CFunction OPEN = new CFunction("open");
    private static final CFunction READ = new CFunction("read");
    private static final CFunction PREAD = new CFunction("pread");
    private static final CFunction WRITE = new CFunction("write");
    private static final CFunction CLOSE = new CFunction("close");
    private static final CFunction EVENTFD = new CFunction("eventfd");
    private static final CFunction INOTIFY_INIT1 = new CFunction("inotify_init1");
    private static final CFunction INOTIFY_ADD_WATCH = new CFunction("inotify_add_watch");
    private static final CFunction INOTIFY_RM_WATCH = new CFunction("inotify_rm_watch");
    private static final CFunction EPOLL_CREATE1 = new CFunction("epoll_create1");
    private static final CFunction EPOLL_CTL = new CFunction("epoll_ctl");
    private static final CFunction EPOLL_WAIT = new CFunction("epoll_wait");
    private static final CFunction GETEUID = new CFunction("geteuid");
    private static final CFunction SETFSUID = new CFunction("setfsuid");
    private static final CFunction SETFSGID = new CFunction("setfsgid");
    private static final CFunction SOCKET = new CFunction("socket");
    private static final CFunction SENDTO = new CFunction("sendto");
    private static final CFunction SYSCALL = new CFunction("syscall");

    private Libc() {}

    public static void trimHeap() {
        new CFunction("malloc_trim").call(0);
    }

    public static int open(Path file, int flags) throws SystemCallException {
        return check(OPEN.call(terminated(file), flags | O_NONBLOCK | O_CLOEXEC), "open", file);
    }

    /** Returns how many bytes it read: 0 if none are ready, or at the end. */
    public static int read(int fd, byte[] buffer) throws SystemCallException {
        long count = READ.callLong(fd, new Out(buffer), buffer.length);
        return count < 0 && isTransient(CFunction.errno()) ? 0 : check(count, "read");
    }

    /** Reads from an offset; from 0, a kernel file gives its present content. */
    public static int pread(int fd, byte[] buffer, long offset) throws SystemCallException {
        return check(PREAD.callLong(fd, new Out(buffer), buffer.length, offset), "read");
    }

    public static int write(int fd, byte[] data) throws SystemCallException {
        return check(WRITE.callLong(fd, data, data.length), "write");
    }

    /** Linux frees the descriptor whatever close(2) returns. */
    public static void close(int fd) {
        CLOSE.call(fd);
    }

    public static int eventfd() throws SystemCallException {
        return check(EVENTFD.call(0, O_NONBLOCK | O_CLOEXEC), "make an eventfd");
    }

    public static int inotifyInit() throws SystemCallException {
        return check(INOTIFY_INIT1.call(O_NONBLOCK | O_CLOEXEC), "start inotify");
    }

    /** Returns the watch descriptor. */
    public static int inotifyAddWatch(int fd, Path path, int mask) throws SystemCallException {
        return check(INOTIFY_ADD_WATCH.call(fd, terminated(path), mask), "watch", path);
    }

    /** A watch that the kernel has removed already is no fault. */
    public static void inotifyRemoveWatch(int fd, int watch) {
        INOTIFY_RM_WATCH.call(fd, watch);
    }

    /** A descriptor that becomes readable when the process ends. ENOSYS before Linux 5.3, ESRCH if it is gone. */
    public static int pidfdOpen(int pid) throws SystemCallException {
        return check(SYSCALL.call(SYS_PIDFD_OPEN, pid, 0), "open a pidfd");
    }

    /** Sends to a unix socket, whose name is a path or starts with NUL. It fails if the receiver's queue is full. */
    public static void sendDatagram(String socket, byte[] message) throws SystemCallException {
        byte[] name = socket.getBytes(StandardCharsets.UTF_8);
        byte[] address = ByteBuffer.allocate(Short.BYTES + name.length)
                .order(ByteOrder.nativeOrder())
                .putShort(AF_UNIX)
                .put(name)
                .array();
        int fd = check(SOCKET.call(AF_UNIX, SOCK_DGRAM | O_NONBLOCK | O_CLOEXEC, 0), "make a socket");
        try {
            check(SENDTO.callLong(fd, message, message.length, 0, address, address.length), "send a datagram");
        } finally {
            close(fd);
        }
    }

    public static long geteuid() {
        return Integer.toUnsignedLong(GETEUID.call());
    }

    /** The kernel's id of the calling thread. */
    public static int gettid() {
        return SYSCALL.call(SYS_GETTID);
    }

    /** Sets the user as whom the calling thread alone uses files, and returns the one before. */
    public static long setfsuid(long uid) throws SystemCallException {
        int before = SETFSUID.call((int) uid);
        // The call reports no failure, and the invalid id -1 only reads.
        if (Integer.toUnsignedLong(SETFSUID.call(-1)) != uid) {
            throw failure("use files as uid " + uid, SystemCallException.EPERM);
        }
        return Integer.toUnsignedLong(before);
    }

    /** Sets the group as which the calling thread alone uses files, and returns the one before. */
    public static long setfsgid(long gid) throws SystemCallException {
        int before = SETFSGID.call((int) gid);
        if (Integer.toUnsignedLong(SETFSGID.call(-1)) != gid) {
            throw failure("use files as gid " + gid, SystemCallException.EPERM);
        }
        return Integer.toUnsignedLong(before);
    }

    /** Sets the supplementary groups of the calling thread alone. */
    public static void setThreadGroups(int... gids) throws SystemCallException {
        check(SYSCALL.call(SYS_SETGROUPS, gids.length, gids), "set a thread's groups");
    }

    static int epollCreate() throws SystemCallException {
        return check(EPOLL_CREATE1.call(O_CLOEXEC), "make an epoll set");
    }

    static void epollAdd(int epoll, int fd, int[] event) throws SystemCallException {
        check(EPOLL_CTL.call(epoll, EPOLL_CTL_ADD, fd, event), "add to an epoll set");
    }

    /** Returns how many events are ready. It does not wait. */
    static int epollPoll(int epoll, int[] events, int capacity) throws SystemCallException {
        return check(EPOLL_WAIT.call(epoll, new Out(events), capacity, 0), "poll an epoll set");
    }

    private static int check(long result, String operation) throws SystemCallException {
        if (result < 0) {
            throw failure(operation, CFunction.errno());
        }
        return (int) result;
    }

    private static int check(int result, String operation, Path path) throws SystemCallException {
        if (result < 0) {
            int errno = CFunction.errno();
            throw failure(operation + " " + path, errno);
        }
        return result;
    }

    private static boolean isTransient(int errno) {
        return errno == EAGAIN || errno == EINTR;
    }

    private static SystemCallException failure(String operation, int errno) {
        return new SystemCallException("cannot " + operation + ": " + CFunction.strerror(errno), errno);
    }

    private static byte[] terminated(Path path) {
        return (path.toString() + '\0').getBytes(StandardCharsets.UTF_8);
    }
}
