package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/** A directory of row files that last only as long as their runs. They share one thread and one bound on memory. */
public final class ScratchRows {
    private static final int MAX_WAITING_TASKS = 4096;

    private final Path directory;
    private final RowBacklog backlog;

    /** Touches no file on the caller's thread. The directory is made if need be, and emptied. */
    public ScratchRows(Path directory) {
        this(directory, MemoryBackedDirectory.NONE);
    }

    public ScratchRows(Path directory, MemoryBackedDirectory memory) {
        this.directory = directory;
        backlog = new RowBacklog(new WorkerPool("scratch", 1, MAX_WAITING_TASKS), memory);
        backlog.disk.execute(() -> {
            try {
                empty(Files.createDirectories(directory));
            } catch (IOException e) {
                Log.warn("cannot keep process rows in " + directory + ": " + DiskFiles.cause(e));
            }
        });
    }

    public RowWriter writer(String name) {
        return new RowWriter(directory.resolve(name), backlog, Long.MAX_VALUE, 0, 0);
    }

    /** After the writer's flush. */
    public void read(RowWriter writer, NodeRecord job, Consumer<ProcessRow> rows) throws IOException {
        if (Files.exists(writer.file())) {
            RowReader.read(writer.file(), job, rows);
        }
    }

    /** After the last row. */
    public CompletableFuture<Boolean> discard(RowWriter writer) {
        return backlog.disk.call(() -> {
            writer.abandon();
            return Files.deleteIfExists(writer.file());
        });
    }

    /** Removes the directory, on the caller's thread. */
    public void remove() {
        try {
            if (Files.exists(directory)) {
                empty(directory);
                Files.delete(directory);
            }
        } catch (IOException e) {
            Log.warn("cannot remove " + directory + ": " + DiskFiles.cause(e));
        }
    }

    private static void empty(Path directory) throws IOException {
        DiskFiles.list(directory, name -> Files.deleteIfExists(directory.resolve(name)));
    }
}
