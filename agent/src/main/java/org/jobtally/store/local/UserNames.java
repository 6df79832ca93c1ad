package org.jobtally.store.local;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/**
 * Users' names by uid, from a directory that may hang. It asks through {@code getent}, which can be ended, and which
 * keeps the site's name service modules out of the daemon. Any thread may call it.
 */
public final class UserNames {
    private static final int MAX_REMEMBERED = 4096;
    private static final long REMEMBER_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long GIVE_UP_SECONDS = 10;
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int MAX_ENTRY_BYTES = 256;

    private final List<String> command;
    private final WorkerPool lane = new WorkerPool("users", 2, 256);
    private final Map<Long, Lookup> lookups = new HashMap<>();

    private record Lookup(CompletableFuture<Optional<String>> name, long askedNanos) {
        boolean stale() {
            boolean found = name.getNow(Optional.empty()).isPresent();
            return System.nanoTime() - askedNanos > (found ? REMEMBER_NANOS : RETRY_NANOS);
        }
    }

    public UserNames() {
        this(List.of("getent", "passwd"));
    }

    /** @param command prints the passwd entry of the uid that is added to it */
    UserNames(List<String> command) {
        this.command = command;
    }

    /** The name, once the directory has answered. It never fails. */
    public CompletableFuture<Optional<String>> of(long uid) {
        return lookup(uid).name().copy();
    }

    /** The name if it comes within a moment of the first question about it, so a hung directory delays no one twice. */
    CompletableFuture<Optional<String>> promptly(long uid) {
        Lookup lookup = lookup(uid);
        long leftNanos = lookup.askedNanos() + PATIENCE_NANOS - System.nanoTime();
        return leftNanos <= 0
                ? CompletableFuture.completedFuture(lookup.name().getNow(Optional.empty()))
                : lookup.name().copy().completeOnTimeout(Optional.empty(), leftNanos, TimeUnit.NANOSECONDS);
    }

    private synchronized Lookup lookup(long uid) {
        Lookup known = lookups.get(uid);
        if (known != null && !known.stale()) {
            return known;
        }
        if (lookups.size() >= MAX_REMEMBERED) {
            lookups.clear();
        }
        Lookup asked =
                new Lookup(lane.call(() -> ask(uid)).exceptionally(failure -> Optional.empty()), System.nanoTime());
        lookups.put(uid, asked);
        return asked;
    }

    private Optional<String> ask(long uid) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(command);
        words.add(Long.toString(uid));
        Process process = new ProcessBuilder(words)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (InputStream out = process.getInputStream()) {
            if (!process.waitFor(GIVE_UP_SECONDS, TimeUnit.SECONDS)) {
                Log.warn("the user directory does not answer; jobs are recorded under their uid alone");
                return Optional.empty();
            }
            String entry = new String(out.readNBytes(MAX_ENTRY_BYTES), StandardCharsets.UTF_8);
            int colon = entry.indexOf(':');
            return process.exitValue() == 0 && colon > 0 ? Optional.of(entry.substring(0, colon)) : Optional.empty();
        } finally {
            process.destroyForcibly();
        }
    }
}
