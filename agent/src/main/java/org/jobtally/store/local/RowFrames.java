package org.jobtally.store.local;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * A rows file is a run of frames, each of which stands alone, so a torn end costs only its own rows.
 *
 * <pre>
 * | "JTR" | version (1 byte) | length (4 bytes, big-endian) | one block as a zlib stream, with its checksum |
 * </pre>
 */
final class RowFrames {
    private static final int MAGIC = ('J' << 16) | ('T' << 8) | 'R';
    private static final int VERSION = 1;
    private static final int HEADER_BYTES = 8;
    /** zlib adds far less than this to bytes that it cannot compress. */
    private static final int MAX_GROWTH_BYTES = 256;

    private RowFrames() {}

    /** One frame of a block, in {@code scratch}, which {@link #scratch()} made. */
    static ByteBuffer pack(ByteBuffer block, ByteBuffer scratch) {
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            deflater.setInput(block.duplicate());
            deflater.finish();
            scratch.clear().position(HEADER_BYTES);
            int length = deflater.deflate(scratch);
            return scratch.putInt(0, (MAGIC << 8) | VERSION)
                    .putInt(Integer.BYTES, length)
                    .flip();
        } finally {
            deflater.end();
        }
    }

    static ByteBuffer scratch() {
        return ByteBuffer.allocate(HEADER_BYTES + RowEncoder.BLOCK_BYTES + MAX_GROWTH_BYTES);
    }

    /** Reads the next frame's block into {@code block}, and returns the frame's size: 0 at the end. */
    static int unpack(InputStream in, ByteBuffer block) throws IOException {
        ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES));
        if (!header.hasRemaining()) {
            return 0;
        }
        if (header.remaining() < HEADER_BYTES || header.getInt(0) >>> 8 != MAGIC) {
            throw new IOException("no frame starts here");
        }
        int version = header.getInt() & 0xff;
        if (version != VERSION) {
            throw new IOException("row format " + version + " needs a newer jobtally");
        }
        int length = header.getInt();
        if (length < 0 || length > RowEncoder.BLOCK_BYTES + MAX_GROWTH_BYTES) {
            throw new IOException("a frame is too long");
        }
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(in.readNBytes(length));
            inflater.inflate(block.clear());
            if (!inflater.finished()) {
                throw new IOException("a frame is cut short");
            }
            block.flip();
            return HEADER_BYTES + length;
        } catch (DataFormatException e) {
            throw new IOException("a frame is damaged", e);
        } finally {
            inflater.end();
        }
    }
}
