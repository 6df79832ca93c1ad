package org.jobtally.store.local;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/**
 * Packs rows into the bytes of one block, allocating only to grow. {@link RowDecoder} mirrors it. A row is the fields in
 * the order of {@link #add}, as base-128 varints, low bits first:
 *
 * <ul>
 *   <li>signed: zigzag. A difference is from the row before, or from 0 at the start of a block.
 *   <li>scaled: twice the number of whole units; if it is not whole, twice the value plus one.
 *   <li>text: a byte, which is 255 for none, 0 to 126 for the text in that slot, or 128 plus a slot for a new text, whose
 *       length and UTF-16 units follow.
 * </ul>
 */
final class RowEncoder {
    static final int BLOCK_BYTES = 32 << 10;
    static final int MAX_TEXT_CHARS = 255;
    /** Four texts of three bytes a character, and the numbers. */
    static final int MAX_ROW_BYTES = 4 * (3 + 3 * MAX_TEXT_CHARS) + 18 * 10;

    static final int TEXT_SLOTS = 127;
    static final int NO_TEXT = 0xff;
    static final int NEW_TEXT = 0x80;
    static final int EXITED = 1;
    static final int HAS_ACTIVITY = 2;
    static final int KIB = 1024;
    static final int MICROSECOND_NANOS = 1000;

    private static final byte[] EMPTY = new byte[0];

    private final @Nullable String[] texts = new String[TEXT_SLOTS];
    private byte[] bytes = EMPTY;
    private int length;
    private int rows;
    private long lastSeq;
    private long lastPid;
    private long lastPpid;
    private long lastUid;
    private long lastStartMicros;

    /** Rows that are packed but not yet compressed. */
    record Block(ByteBuffer bytes, int rows) {}

    void add(ProcessFigures process) {
        if (length + MAX_ROW_BYTES > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.min(BLOCK_BYTES, 2 * (length + MAX_ROW_BYTES)));
        }
        long startMicros = process.startOffsetNanos / MICROSECOND_NANOS;
        unsigned((process.exited ? EXITED : 0) | (process.hasActivity ? HAS_ACTIVITY : 0));
        signed(process.seq - lastSeq);
        signed(process.uid - lastUid);
        text(process.step);
        text(process.command);
        text(process.processName);
        text(process.script);
        signed(process.threads);
        signed(process.exited ? process.waitStatus : 0);
        signed(process.ppid - lastPpid);
        signed(process.pid - lastPid);
        signed(startMicros - lastStartMicros);
        scaled(process.elapsedNanos, MICROSECOND_NANOS);
        scaled(process.userNanos, MICROSECOND_NANOS);
        scaled(process.systemNanos, MICROSECOND_NANOS);
        scaled(process.peakRssBytes, KIB);
        scaled(process.peakVmBytes, KIB);
        if (process.hasActivity) {
            scaled(process.readBytes, KIB);
            scaled(process.writeBytes, KIB);
            unsigned(process.majorFaults);
            unsigned(process.minorFaults);
            unsigned(process.contextSwitches);
        }
        lastSeq = process.seq;
        lastUid = process.uid;
        lastPid = process.pid;
        lastPpid = process.ppid;
        lastStartMicros = startMicros;
        rows++;
    }

    int rows() {
        return rows;
    }

    boolean full() {
        return length + MAX_ROW_BYTES > BLOCK_BYTES;
    }

    /** Gives up the rows so far, and starts the next block in {@code spare} if there is one. */
    Block take(byte @Nullable [] spare) {
        Block block = new Block(ByteBuffer.wrap(bytes, 0, length), rows);
        bytes = spare != null ? spare : EMPTY;
        Arrays.fill(texts, null);
        length = 0;
        rows = 0;
        lastSeq = 0;
        lastUid = 0;
        lastPid = 0;
        lastPpid = 0;
        lastStartMicros = 0;
        return block;
    }

    private void text(@Nullable String text) {
        if (text == null) {
            bytes[length++] = (byte) NO_TEXT;
            return;
        }
        int slot = Math.floorMod(text.hashCode(), TEXT_SLOTS);
        if (text.equals(texts[slot])) {
            bytes[length++] = (byte) slot;
            return;
        }
        texts[slot] = text;
        bytes[length++] = (byte) (NEW_TEXT | slot);
        int chars = Math.min(text.length(), MAX_TEXT_CHARS);
        if (chars < text.length() && Character.isHighSurrogate(text.charAt(chars - 1))) {
            chars--;
        }
        unsigned(chars);
        for (int i = 0; i < chars; i++) {
            unsigned(text.charAt(i));
        }
    }

    /** The kernel mostly counts in whole units; the low bit marks a value that is not one. */
    private void scaled(long value, int unit) {
        long amount = Math.max(0, value);
        unsigned(amount % unit == 0 ? (amount / unit) << 1 : (amount << 1) | 1);
    }

    private void signed(long value) {
        unsigned((value << 1) ^ (value >> 63));
    }

    private void unsigned(long value) {
        long rest = value;
        while ((rest & ~0x7fL) != 0) {
            bytes[length++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        bytes[length++] = (byte) rest;
    }
}
