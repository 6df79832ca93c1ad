package org.jobtally.netlink;

import java.nio.ByteBuffer;

/**
 * Room for the datagrams of one {@code recvmmsg}. Sockets that are read on one thread can share a batch.
 *
 * <pre>
 * | datagram slots | struct mmsghdr for each | struct iovec for each |
 * </pre>
 */
public final class DatagramBatch {
    /**
     * A taskstats datagram holds up to two records, of 688 bytes each in version 17. Slots a whole page apart would all
     * compete for the same few lines of the CPU's cache.
     */
    private static final int SLOT_BYTES = 4096 + 192;

    private static final int MMSGHDR_BYTES = 64;
    private static final int MSG_IOV = 16;
    private static final int MSG_IOVLEN = 24;
    private static final int MSG_LEN = 56;
    private static final int IOVEC_BYTES = 16;
    private static final int IOV_LEN = 8;
    private static final int MAX_CAPACITY = 1024;

    private final int capacity;
    private final ByteBuffer bytes;
    private final int headers;
    private final long headersAddress;

    /** Holds from 1 to 1,024 datagrams, in about 4 KiB of native memory each. */
    public DatagramBatch(int capacity) {
        if (capacity < 1 || capacity > MAX_CAPACITY) {
            throw new IllegalArgumentException("a batch holds 1 to " + MAX_CAPACITY + " datagrams, not " + capacity);
        }
        this.capacity = capacity;
        bytes = SocketCalls.allocate(capacity * (SLOT_BYTES + MMSGHDR_BYTES + IOVEC_BYTES));
        headers = capacity * SLOT_BYTES;
        long address = SocketCalls.addressOf(bytes);
        headersAddress = address + headers;
        for (int i = 0; i < capacity; i++) {
            int header = headers + i * MMSGHDR_BYTES;
            int vector = headers + capacity * MMSGHDR_BYTES + i * IOVEC_BYTES;
            bytes.putLong(header + MSG_IOV, address + vector).putLong(header + MSG_IOVLEN, 1);
            bytes.putLong(vector, address + offset(i)).putLong(vector + IOV_LEN, SLOT_BYTES);
        }
    }

    public int capacity() {
        return capacity;
    }

    /** All the slots, in native byte order. Use only its absolute getters. */
    public ByteBuffer bytes() {
        return bytes;
    }

    public int offset(int datagram) {
        return datagram * SLOT_BYTES;
    }

    public int length(int datagram) {
        return bytes.getInt(headers + datagram * MMSGHDR_BYTES + MSG_LEN);
    }

    long headersAddress() {
        return headersAddress;
    }
}
