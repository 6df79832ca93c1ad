package org.jobtally.kernel;

/** An epoll set: many descriptors behind one, which is readable while any of them is. */
public final class ReadySet implements AutoCloseable {
    private static final int EPOLLIN = 1;
    // struct epoll_event in 32-bit words: it is packed on x86-64 alone.
    private static final int EVENT_WORDS = Libc.X86_64 ? 3 : 4;
    private static final int DATA_WORD = EVENT_WORDS - 2;

    private final int fd;
    private final int[] events;

    public ReadySet(int capacity) throws SystemCallException {
        events = new int[capacity * EVENT_WORDS];
        fd = Libc.epollCreate();
    }

    public int fd() {
        return fd;
    }

    public void add(int member, int key) throws SystemCallException {
        int[] event = new int[EVENT_WORDS];
        event[0] = EPOLLIN;
        event[DATA_WORD] = key;
        Libc.epollAdd(fd, member, event);
    }

    /** How many members are readable now. It does not wait. */
    public int poll() throws SystemCallException {
        return Libc.epollPoll(fd, events, events.length / EVENT_WORDS);
    }

    /** The key of one of the members that the last poll found. */
    public int key(int index) {
        return events[index * EVENT_WORDS + DATA_WORD];
    }

    @Override
    public void close() {
        Libc.close(fd);
    }
}
