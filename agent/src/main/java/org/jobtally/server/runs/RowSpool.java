package org.jobtally.server.runs;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.local.RowWriter;
import org.jobtally.store.local.ScratchRows;
import org.jobtally.support.Futures;
import org.jobtally.support.Json;

/** One run's process rows, kept compressed until the job has ended. */
public record RowSpool(ScratchRows files, RowWriter writer) {

    /** After the job's end: writes the rows as JSON lines, and returns how many are missing. */
    public long writeJsonLines(NodeRecord record, OutputStream out) throws IOException {
        long lost = Futures.await(writer.flush(), "storing the process rows");
        try {
            files.read(writer, record, row -> {
                try {
                    out.write(Json.toLine(row));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        return lost;
    }
}
