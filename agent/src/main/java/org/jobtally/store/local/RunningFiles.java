package org.jobtally.store.local;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** One job's files in the running directory. Their name is arbitrary, since a job's id and start may be learned late. */
record RunningFiles(Path directory, String stem) {
    static final String CHECKPOINT = ".checkpoint";
    static final String ENDED = ".ended";

    static RunningFiles fresh(StateLayout layout, String jobId) {
        String unique = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        return new RunningFiles(layout.running(), RecordNames.part(jobId) + RecordNames.SEPARATOR + unique);
    }

    Path checkpoint() {
        return directory.resolve(stem + CHECKPOINT);
    }

    Path rows() {
        return directory.resolve(stem + RecordNames.ROWS);
    }

    /** The final record. Once this file exists, the job's end survives any crash. */
    Path ended() {
        return directory.resolve(stem + ENDED);
    }
}
