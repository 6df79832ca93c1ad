package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jspecify.annotations.Nullable;

/**
 * A node's record of an ended job, and where it lies.
 *
 * @param file the record's JSON file; null while the disk has not taken it
 */
public record StoredJob(NodeRecord record, @Nullable Path file) {

    /** The rows' file beside the record's. Retention may have removed it. */
    public @Nullable Path rowsFile() {
        return file == null ? null : file.resolveSibling(RecordNames.stem(record) + RecordNames.ROWS);
    }

    /** Streams the process rows, and says whether there was a file of them. It blocks. */
    public boolean rows(Consumer<ProcessRow> rows) throws IOException {
        Path rowsFile = rowsFile();
        if (rowsFile == null || DiskFiles.attributes(rowsFile) == null) {
            return false;
        }
        RowReader.read(rowsFile, record, rows);
        return true;
    }
}
