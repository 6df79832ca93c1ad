package org.jobtally.scheduler.discovery;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** One {@code struct inotify_event}: watch, mask, cookie and name length as 32-bit numbers, then the padded name. */
record InotifyEvent(int watch, int mask, String name) {
    static final int MODIFY = 0x2;
    static final int CLOSE_WRITE = 0x8;
    static final int CREATE = 0x100;
    static final int DELETE = 0x200;
    static final int DELETE_SELF = 0x400;
    static final int QUEUE_OVERFLOW = 0x4000;
    static final int ONLY_DIRECTORY = 0x0100_0000;
    static final int MASK_ADD = 0x2000_0000;
    static final int IS_DIRECTORY = 0x4000_0000;

    private static final int HEADER_BYTES = 16;

    boolean is(int flags) {
        return (mask & flags) == flags;
    }

    /** Bytes that are no whole event end the list with an overflow, since something was lost. */
    static List<InotifyEvent> decode(byte[] bytes, int length) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        List<InotifyEvent> events = new ArrayList<>();
        int at = 0;
        while (at < length) {
            int room = length - at - HEADER_BYTES;
            int padded = room < 0 ? -1 : buffer.getInt(at + 12);
            if (padded < 0 || padded > room) {
                events.add(new InotifyEvent(-1, QUEUE_OVERFLOW, ""));
                break;
            }
            int nameBytes = 0;
            while (nameBytes < padded && bytes[at + HEADER_BYTES + nameBytes] != 0) {
                nameBytes++;
            }
            String name = new String(bytes, at + HEADER_BYTES, nameBytes, StandardCharsets.UTF_8);
            events.add(new InotifyEvent(buffer.getInt(at), buffer.getInt(at + 4), name));
            at += HEADER_BYTES + padded;
        }
        return events;
    }
}
