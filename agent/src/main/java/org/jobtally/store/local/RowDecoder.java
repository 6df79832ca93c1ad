package org.jobtally.store.local;

import static org.jobtally.store.local.RowEncoder.EXITED;
import static org.jobtally.store.local.RowEncoder.HAS_ACTIVITY;
import static org.jobtally.store.local.RowEncoder.KIB;
import static org.jobtally.store.local.RowEncoder.MAX_TEXT_CHARS;
import static org.jobtally.store.local.RowEncoder.MICROSECOND_NANOS;
import static org.jobtally.store.local.RowEncoder.NEW_TEXT;
import static org.jobtally.store.local.RowEncoder.NO_TEXT;
import static org.jobtally.store.local.RowEncoder.TEXT_SLOTS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessSink;
import org.jspecify.annotations.Nullable;

/** Unpacks one block that {@link RowEncoder} packed. Its bytes may be anything: owners can edit archived files. */
final class RowDecoder {
    private final @Nullable String[] texts = new String[TEXT_SLOTS + 1];
    private final ProcessFigures process = new ProcessFigures();
    private final ByteBuffer block;

    private RowDecoder(ByteBuffer block) {
        this.block = block;
    }

    static void decode(ByteBuffer block, ProcessSink sink) throws IOException {
        RowDecoder decoder = new RowDecoder(block);
        while (block.hasRemaining()) {
            decoder.row();
            sink.accept(decoder.process);
        }
    }

    private void row() throws IOException {
        long flags = unsigned();
        process.exited = (flags & EXITED) != 0;
        process.hasActivity = (flags & HAS_ACTIVITY) != 0;
        process.seq += signed();
        process.uid += signed();
        process.step = text();
        process.command = Objects.requireNonNullElse(text(), "");
        process.processName = Objects.requireNonNullElse(text(), "");
        process.script = text();
        process.threads = (int) signed();
        process.waitStatus = (int) signed();
        process.ppid += (int) signed();
        process.pid += (int) signed();
        process.startOffsetNanos += signed() * MICROSECOND_NANOS;
        process.elapsedNanos = scaled(MICROSECOND_NANOS);
        process.userNanos = scaled(MICROSECOND_NANOS);
        process.systemNanos = scaled(MICROSECOND_NANOS);
        process.peakRssBytes = scaled(KIB);
        process.peakVmBytes = scaled(KIB);
        if (process.hasActivity) {
            process.readBytes = scaled(KIB);
            process.writeBytes = scaled(KIB);
            process.majorFaults = unsigned();
            process.minorFaults = unsigned();
            process.contextSwitches = unsigned();
        }
    }

    private @Nullable String text() throws IOException {
        int tag = next();
        if (tag == NO_TEXT) {
            return null;
        }
        int slot = tag & ~NEW_TEXT;
        if (tag != slot) {
            long length = unsigned();
            if (length < 0 || length > MAX_TEXT_CHARS) {
                throw new IOException("a name is too long");
            }
            char[] chars = new char[(int) length];
            for (int i = 0; i < chars.length; i++) {
                chars[i] = (char) unsigned();
            }
            texts[slot] = new String(chars);
        } else if (texts[slot] == null) {
            throw new IOException("a name is used before it is given");
        }
        return texts[slot];
    }

    private long scaled(int unit) throws IOException {
        long stored = unsigned();
        return (stored & 1) == 0 ? (stored >>> 1) * unit : stored >>> 1;
    }

    private long signed() throws IOException {
        long stored = unsigned();
        return (stored >>> 1) ^ -(stored & 1);
    }

    private long unsigned() throws IOException {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int part = next();
            value |= (part & 0x7fL) << shift;
            if (part < 0x80) {
                return value;
            }
        }
        throw new IOException("a number is too long");
    }

    private int next() throws IOException {
        if (!block.hasRemaining()) {
            throw new IOException("a row is cut short");
        }
        return block.get() & 0xff;
    }
}
