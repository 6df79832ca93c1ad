package org.jobtally.support;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Lines on stderr, where the service manager stamps and keeps them. A thread of its own writes them, so a blocked
 * stderr stalls no caller. A warning that repeats within a minute is counted, not repeated.
 */
public final class Log {
    private static final int MAX_WAITING_LINES = 1024;
    private static final int MAX_REMEMBERED = 256;
    private static final int MAX_LINE_CHARS = 2000;
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long FLUSH_MILLIS = 1000;

    private static final ArrayBlockingQueue<Runnable> waiting = new ArrayBlockingQueue<>(MAX_WAITING_LINES);
    private static final Map<String, Repeats> repeats = new HashMap<>();
    private static boolean writing;
    private static long dropped;

    private static final class Repeats {
        long quietUntilNanos = System.nanoTime();
        long held;
    }

    private Log() {}

    public static void info(String message) {
        print(message);
    }

    public static synchronized void warn(String message) {
        if (repeats.size() >= MAX_REMEMBERED) {
            repeats.clear();
        }
        Repeats seen = repeats.computeIfAbsent(message, unused -> new Repeats());
        if (System.nanoTime() - seen.quietUntilNanos < 0) {
            seen.held++;
            return;
        }
        print("warning: " + message + (seen.held > 0 ? " (and " + seen.held + " more times)" : ""));
        seen.held = 0;
        seen.quietUntilNanos = System.nanoTime() + QUIET_NANOS;
    }

    /** Waits up to a second for the lines so far to be written. Call it before the process exits. */
    public static void flush() {
        CompletableFuture<Boolean> written = new CompletableFuture<>();
        synchronized (Log.class) {
            if (!writing || !waiting.offer(() -> written.complete(true))) {
                return;
            }
        }
        written.completeOnTimeout(false, FLUSH_MILLIS, TimeUnit.MILLISECONDS).join();
    }

    private static synchronized void print(String message) {
        if (!writing) {
            writing = true;
            Thread writer = new Thread(Log::writeLines, "jobtally-log");
            writer.setDaemon(true);
            writer.start();
        }
        String line = "jobtally: " + SafeText.forTerminal(SafeText.truncate(message, MAX_LINE_CHARS))
                + (dropped > 0 ? " (" + dropped + " earlier log lines were dropped)" : "");
        dropped = waiting.offer(() -> System.err.println(line)) ? 0 : dropped + 1;
    }

    private static void writeLines() {
        try {
            while (true) {
                waiting.take().run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
