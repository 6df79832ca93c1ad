package org.jobtally.netlink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The library's only native calls. They move bytes, and assume the 64-bit Linux ABI of x86-64 and aarch64. */
final class SocketCalls {
    static final SocketCalls LIBC = new SocketCalls();

    private final CFunction socket = new CFunction("socket");
    private final CFunction bind = new CFunction("bind");
    private final CFunction setsockopt = new CFunction("setsockopt");
    private final CFunction getsockopt = new CFunction("getsockopt");
    private final CFunction send = new CFunction("send");
    private final CFunction recvmmsg = new CFunction("recvmmsg");
    private final CFunction close = new CFunction("close");

    private SocketCalls() {}

    int socket(int domain, int type, int protocol) {
        return socket.call(domain, type, protocol);
    }

    int bind(int fd, byte[] address, int length) {
        return bind.call(fd, address, length);
    }

    int setsockopt(int fd, int level, int name, int[] value, int length) {
        return setsockopt.call(fd, level, name, value, length);
    }

    int getsockopt(int fd, int level, int name, long valueAddress, long lengthAddress) {
        return getsockopt.callWithWords(fd, level, name, valueAddress, lengthAddress);
    }

    long send(int fd, byte[] data, long length, int flags) {
        return send.callLong(fd, data, length, flags);
    }

    int recvmmsg(int fd, long headersAddress, int count, int flags, long timeoutAddress) {
        return recvmmsg.callWithWords(fd, headersAddress, count, flags, timeoutAddress);
    }

    void close(int fd) {
        close.call(fd);
    }

    String strerror(int errno) {
        return CFunction.strerror(errno);
    }

    static int errno() {
        return CFunction.errno();
    }

    static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    static long addressOf(ByteBuffer direct) {
        return CFunction.addressOf(direct);
    }
}
