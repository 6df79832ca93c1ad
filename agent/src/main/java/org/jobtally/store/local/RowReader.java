package org.jobtally.store.local;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.ProcessSink;

/** Streams a rows file in constant memory. Damage is thrown after the sound rows before it have been delivered. */
public final class RowReader {
    private RowReader() {}

    /** The rows of {@code job}, which supplies their cluster, id, node and the time that they count from. */
    public static void read(Path file, NodeRecord job, Consumer<ProcessRow> rows) throws IOException {
        read(file, FileAccess.DIRECT, Long.MAX_VALUE, job, rows);
    }

    /** Stops at {@code bytes}, for a file that is still growing. */
    static void read(Path file, FileAccess access, long bytes, NodeRecord job, Consumer<ProcessRow> rows)
            throws IOException {
        try (InputStream in = new BufferedInputStream(access.open(file))) {
            read(
                    in,
                    bytes,
                    process -> rows.accept(
                            process.toRow(job.cluster(), job.jobId(), job.attempt(), job.node(), job.start())));
        } catch (IOException e) {
            throw new IOException(file + ": " + DiskFiles.cause(e), e);
        }
    }

    static void read(InputStream in, long bytes, ProcessSink sink) throws IOException {
        ByteBuffer block = ByteBuffer.allocate(RowEncoder.BLOCK_BYTES + 1);
        long offset = 0;
        while (offset < bytes) {
            int frameBytes = RowFrames.unpack(in, block);
            if (frameBytes == 0) {
                return;
            }
            RowDecoder.decode(block, sink);
            offset += frameBytes;
        }
    }
}
