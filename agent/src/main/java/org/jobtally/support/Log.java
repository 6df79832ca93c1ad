package org.jobtally.support;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lines on stderr, with their priority when that is the journal. A thread of its own writes them, so a blocked stderr
 * stalls no caller. A warning or error that repeats within a minute is counted, and the count follows.
 */
public final class Log {
    private static final int MAX_WAITING_ENTRIES = 1024;
    private static final int MAX_REMEMBERED = 256;
    private static final int MAX_LINE_CHARS = 2000;
    private static final int MAX_TRACE_LINES = 60;
    private static final long FOLD_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long FLUSH_MILLIS = 1000;
    private static final boolean TO_JOURNAL = stderrIsJournal();

    private static final ArrayBlockingQueue<Runnable> waiting = new ArrayBlockingQueue<>(MAX_WAITING_ENTRIES);
    private static final Map<String, Repeats> repeats = new HashMap<>();
    private static boolean writing;
    private static long dropped;

    /** The priorities are syslog's, as in sd-daemon(3). */
    private enum Level {
        ERROR("<3>", "error: "),
        WARNING("<4>", "warning: "),
        INFO("<6>", "");

        final String priority;
        final String label;

        Level(String priority, String label) {
            this.priority = priority;
            this.label = label;
        }
    }

    private static final class Repeats {
        final long untilNanos = System.nanoTime() + FOLD_NANOS;
        final Level level;
        final String message;
        long count;

        Repeats(Level level, String message) {
            this.level = level;
            this.message = message;
        }
    }

    private Log() {}

    public static void info(String message) {
        print(Level.INFO, message, null);
    }

    /** Something is amiss, and nothing is lost yet. */
    public static void warn(String message) {
        printOrCount(Level.WARNING, message, null);
    }

    /** Something was lost or left undone, for a cause that the message names. */
    public static void error(String message) {
        printOrCount(Level.ERROR, message, null);
    }

    /** An unexpected failure, with its stack trace. */
    public static void error(String message, Throwable failure) {
        printOrCount(Level.ERROR, message, failure);
    }

    /** The task, logging what it throws: a scheduled executor would drop that, and the task's later runs too. */
    public static Runnable guarded(String name, Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                error(name + " failed", e);
            }
        };
    }

    /** Logs the failure of a future that nobody waits for. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static void ifFails(String name, CompletableFuture<?> future) {
        future.whenComplete((result, failure) -> {
            if (failure != null) {
                error(name + " failed", failure);
            }
        });
    }

    /** Waits up to a second for the lines so far to be written. Call it before the process exits. */
    public static void flush() {
        CompletableFuture<Boolean> written;
        synchronized (Log.class) {
            if (!writing) {
                return;
            }
            repeats.values().forEach(Log::printCount);
            written = new CompletableFuture<>();
            if (!waiting.offer(() -> written.complete(true))) {
                return;
            }
        }
        written.completeOnTimeout(false, FLUSH_MILLIS, TimeUnit.MILLISECONDS).join();
    }

    private static synchronized void printOrCount(Level level, String message, @Nullable Throwable failure) {
        String key = failure == null ? message : message + failure.getClass();
        Repeats seen = repeats.get(key);
        long left = seen == null ? 0 : seen.untilNanos - System.nanoTime();
        if (seen != null && left > 0) {
            if (seen.count++ == 0) {
                CompletableFuture.delayedExecutor(left, TimeUnit.NANOSECONDS, Runnable::run)
                        .execute(() -> printCount(seen));
            }
            return;
        }
        if (repeats.size() >= MAX_REMEMBERED) {
            repeats.clear();
        }
        repeats.put(key, new Repeats(level, message));
        print(level, message, failure);
    }

    private static synchronized void printCount(Repeats seen) {
        if (seen.count > 0) {
            print(seen.level, seen.message + " (" + Amounts.count(seen.count, "more time") + ")", null);
            seen.count = 0;
        }
    }

    private static synchronized void print(Level level, String message, @Nullable Throwable failure) {
        if (!writing) {
            writing = true;
            Thread writer = new Thread(Log::writeEntries, "jobtally-log");
            writer.setDaemon(true);
            writer.start();
        }
        String first = "jobtally: " + level.label + message + (failure == null ? "" : ": " + failure)
                + (dropped > 0 ? " (" + dropped + " earlier log lines were dropped)" : "");
        String entry = Stream.concat(Stream.of(first), failure == null ? Stream.of() : trace(failure))
                .map(line -> SafeText.forTerminal(SafeText.truncate(line, MAX_LINE_CHARS)))
                .map(line -> TO_JOURNAL ? level.priority + line : line)
                .collect(Collectors.joining("\n"));
        dropped = waiting.offer(() -> System.err.println(entry)) ? 0 : dropped + 1;
    }

    /** Indented, so that a newline in an exception's message cannot pass for another entry. */
    private static Stream<String> trace(Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        return trace.toString().lines().skip(1).limit(MAX_TRACE_LINES).map(line -> "    " + line.strip());
    }

    private static void writeEntries() {
        try {
            while (true) {
                waiting.take().run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** The variable is inherited by processes whose stderr goes elsewhere, so systemd says to compare it. */
    private static boolean stderrIsJournal() {
        String journal = System.getenv("JOURNAL_STREAM");
        if (journal == null) {
            return false;
        }
        try {
            Map<String, Object> stderr = Files.readAttributes(Path.of("/proc/self/fd/2"), "unix:dev,ino");
            return journal.equals(stderr.get("dev") + ":" + stderr.get("ino"));
        } catch (IOException e) {
            return false;
        }
    }
}
