package org.jobtally.store.clickhouse;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;

/** Rows that the server refused: a file a table, which {@code INSERT ... FORMAT JSONEachRow} takes as it is. */
final class RejectedRows {
    /** About 100,000 process rows. More are only counted; {@code import --state-dir} sends them again. */
    static final long MAX_FILE_BYTES = 64 * Sizes.MIB;

    private final Path directory;
    private final long maxFileBytes;

    RejectedRows(Path directory, long maxFileBytes) {
        this.maxFileBytes = maxFileBytes;
        this.directory = directory;
    }

    /** Says what became of the rows. */
    <R> String setAside(TableDefinition<R> table, List<R> rows) {
        Path file = directory.resolve(table.name() + ".jsonl");
        try {
            Files.createDirectories(directory);
            long room = maxFileBytes - (Files.exists(file) ? Files.size(file) : 0);
            ByteArrayOutputStream lines = new ByteArrayOutputStream();
            for (R row : rows) {
                Json.writeLine(table.fields(row), lines);
                if (lines.size() > room) {
                    return "not kept, since " + file + " is full";
                }
            }
            Files.write(
                    file,
                    lines.toByteArray(),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND,
                    StandardOpenOption.DSYNC);
            return "kept in " + file;
        } catch (IOException e) {
            return "not kept: " + e;
        }
    }
}
