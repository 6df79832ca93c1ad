package org.jobtally.collect.placement;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The programs that Slurm starts inside a job, by name. Anyone can take such a name, so it may hide only what is small. */
public enum SlurmProgram {
    STEP_DAEMON("slurmstepd"),
    TASK_PROLOG("task-prolog"),
    TASK_EPILOG("task-epilog");

    private final String text;
    private final long head;
    private final long tail;

    SlurmProgram(String text) {
        ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(text.getBytes(StandardCharsets.UTF_8), 2 * Long.BYTES))
                .order(ByteOrder.LITTLE_ENDIAN);
        this.text = text;
        head = bytes.getLong();
        tail = bytes.getLong();
    }

    public boolean is(@Nullable String name) {
        return text.equals(name);
    }

    /** By the name in its exit record, with no allocation. */
    boolean is(ThreadTotals threads) {
        return threads.hasLeader && threads.nameHead == head && threads.nameTail == tail;
    }
}
