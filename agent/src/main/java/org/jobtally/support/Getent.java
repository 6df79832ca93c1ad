package org.jobtally.support;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Asks the user directory through a process, which can be ended, and keeps the site's name modules out of the agent. */
public final class Getent {
    private static final long TIMEOUT_SECONDS = 10;

    /** Enough for the fields before a group's members. */
    private static final int MAX_ENTRY_BYTES = 512;

    private Getent() {}

    /** One field, from 0, of the entry that the command prints for the key; empty if there is none in time. It blocks. */
    public static Optional<String> field(List<String> command, String key, int field) throws IOException {
        Process process = new ProcessBuilder(
                        Stream.concat(command.stream(), Stream.of(key)).toList())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        CompletableFuture.delayedExecutor(TIMEOUT_SECONDS, TimeUnit.SECONDS, Runnable::run)
                .execute(() -> {
                    if (process.isAlive()) {
                        Log.warn("the user directory does not answer");
                        process.destroyForcibly();
                    }
                });
        try (InputStream out = process.getInputStream()) {
            String[] fields = new String(out.readNBytes(MAX_ENTRY_BYTES), StandardCharsets.UTF_8).split(":", -1);
            return fields.length > field + 1 ? Optional.of(fields[field]) : Optional.empty();
        }
    }
}
