package org.jobtally.store.local;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * The places in the state directory.
 *
 * <pre>
 * lock                                      held by the agent; a second one is refused
 * running/4211,5f0c.checkpoint, .rows       a job that runs
 * running/4211,5f0c.ended                   a final record on its way to jobs/
 * jobs/4/4211,hpc,n1,START.json, .rows      an ended job: see {@link RecordNames}
 * jobs/4/4200,11,4211.member                empty: task 11 of array 4200 is job 4211
 * summaries/4211.txt, .json                 what the epilog printed, and its JSON report
 * outbox/                                   an empty file for each record that the archive still lacks
 * damaged/                                  files that could not be used at start-up
 * clickhouse/, runs/                        the export's spool; the process rows of {@code run}, until they are fetched
 * </pre>
 */
public record StateLayout(Path root) {
    /** Keeps a second agent out until the channel is closed. The kernel releases the lock however its holder ends. */
    FileChannel lock() throws IOException {
        FileChannel channel = DiskFiles.open(root.resolve("lock"), StandardOpenOption.CREATE);
        if (channel.tryLock() == null) {
            channel.close();
            throw new IOException("another agent is using it; stop that one, or give this one its own --state-dir");
        }
        return channel;
    }

    Path running() {
        return root.resolve("running");
    }

    Path jobs() {
        return root.resolve("jobs");
    }

    Path summaries() {
        return root.resolve("summaries");
    }

    Path damaged() {
        return root.resolve("damaged");
    }

    public Path outbox() {
        return root.resolve("outbox");
    }

    public RecordDirectory records() {
        return new RecordDirectory(jobs(), FileAccess.DIRECT);
    }
}
