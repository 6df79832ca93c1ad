package org.jobtally.scheduler.hooks;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Durations;
import org.jspecify.annotations.Nullable;

/** One run of one executable, under a deadline. */
final class HookProcess {
    private static final String PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    // Less than a pipe holds, so that a hook that never reads cannot block the write.
    private static final int MAX_INPUT_BYTES = 32 << 10;
    private static final int MAX_KEPT_OUTPUT_BYTES = 1024;
    private static final int MAX_READ_BYTES_A_TURN = 64 << 10;
    private static final long TURN_MILLIS = 20;

    private HookProcess() {}

    /** Gives what went wrong, with the start of the hook's output, or null if it succeeded. */
    static @Nullable String run(Path hook, Map<String, String> variables, String input, Duration limit) {
        ProcessBuilder builder = new ProcessBuilder(hook.toAbsolutePath().toString())
                .directory(Path.of("/").toFile())
                .redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().put("PATH", PATH);
        builder.environment().putAll(variables);
        try {
            Process process = builder.start();
            try {
                feed(process, input);
                return await(process, limit);
            } finally {
                end(process);
            }
        } catch (IOException e) {
            return "could not be run: " + e.getMessage();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return "was interrupted";
        }
    }

    private static void feed(Process process, String input) {
        byte[] bytes = input.getBytes(StandardCharsets.UTF_8);
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(bytes, 0, Math.min(bytes.length, MAX_INPUT_BYTES));
        } catch (IOException e) {
            // A hook need not read its input.
        }
    }

    private static @Nullable String await(Process process, Duration limit) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        InputStream output = process.getInputStream();
        boolean ended;
        do {
            ended = process.waitFor(TURN_MILLIS, TimeUnit.MILLISECONDS);
            // Never to the end of the stream: a service that the hook started may hold it open.
            byte[] chunk = output.readNBytes(Math.min(output.available(), MAX_READ_BYTES_A_TURN));
            kept.write(chunk, 0, Math.min(chunk.length, MAX_KEPT_OUTPUT_BYTES - kept.size()));
        } while (!ended && System.nanoTime() - deadline < 0);
        if (ended && process.exitValue() == 0) {
            return null;
        }
        String said = kept.toString(StandardCharsets.UTF_8).strip();
        return (ended
                        ? "failed with status " + process.exitValue()
                        : "was ended after " + Durations.format(limit.toMillis() / 1e3))
                + (said.isEmpty() ? "" : ": " + said);
    }

    private static void end(Process process) {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
