package org.jobtally.store.local;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Getent;
import org.jobtally.support.WorkerPool;

/** Users' names by uid, from a directory that may hang. Any thread may call it. */
final class UserNames {
    private static final int MAX_REMEMBERED = 4096;
    private static final long REMEMBER_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** How long a job's end waits for a name. Past it, the record has the uid alone. */
    private static final long WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final List<String> command;
    private final WorkerPool threads = new WorkerPool("users", 2, 256);
    private final Map<Long, Lookup> lookups = new HashMap<>();

    private record Lookup(CompletableFuture<Optional<String>> name, long askedNanos) {
        boolean stale() {
            boolean found = name.getNow(Optional.empty()).isPresent();
            return System.nanoTime() - askedNanos > (found ? REMEMBER_NANOS : RETRY_NANOS);
        }
    }

    UserNames() {
        this(List.of("getent", "passwd"));
    }

    /** @param command prints the passwd entry of the uid that is added to it */
    UserNames(List<String> command) {
        this.command = command;
    }

    /** The name, once the directory has answered. It never fails. */
    CompletableFuture<Optional<String>> of(long uid) {
        return lookup(uid).name().copy();
    }

    /** The name if it comes within a moment of the first question about it, so a hung directory delays no one twice. */
    CompletableFuture<Optional<String>> promptly(long uid) {
        Lookup lookup = lookup(uid);
        long leftNanos = lookup.askedNanos() + WAIT_NANOS - System.nanoTime();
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
        Lookup asked = new Lookup(
                threads.call(() -> Getent.field(command, Long.toString(uid), 0))
                        .exceptionally(failure -> Optional.empty()),
                System.nanoTime());
        lookups.put(uid, asked);
        return asked;
    }
}
