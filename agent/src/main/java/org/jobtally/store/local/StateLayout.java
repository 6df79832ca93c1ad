package org.jobtally.store.local;

import java.nio.file.Path;

/** The store's places in the state directory. */
public record StateLayout(Path root) {
    Path lock() {
        return root.resolve("lock");
    }

    /** The checkpoints and rows of jobs that run, or whose end is not yet fully handled. */
    Path running() {
        return root.resolve("running");
    }

    Path jobs() {
        return root.resolve("jobs");
    }

    Path summaries() {
        return root.resolve("summaries");
    }

    /** Files that could not be read at start-up. */
    Path damaged() {
        return root.resolve("damaged");
    }

    /** An empty file for each record that the archive still lacks. */
    public Path outbox() {
        return root.resolve("outbox");
    }

    public Shelf shelf() {
        return new Shelf(jobs(), FileAccess.DIRECT);
    }
}
