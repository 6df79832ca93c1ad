package org.jobtally.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs programs to their end, and waits for conditions. */
public final class Shell {
    /** Generous, since it only stops a test that hangs. */
    public static final Duration TIMEOUT = Duration.ofMinutes(3);

    public record Result(int status, String out, String err) {
        /** This result, if the program succeeded. */
        public Result ok() {
            assertThat(status)
                    .as("exit status; stdout: %s; stderr: %s", out, err)
                    .isZero();
            return this;
        }
    }

    private Shell() {}

    public static Result run(Object... command) {
        return run(new ProcessBuilder(Stream.of(command).map(String::valueOf).toList()), TIMEOUT);
    }

    public static Result run(ProcessBuilder builder, Duration limit) {
        try {
            Path out = Files.createTempFile("jobtally-test", ".out");
            Path err = Files.createTempFile("jobtally-test", ".err");
            try {
                Process process = builder.redirectOutput(out.toFile())
                        .redirectError(err.toFile())
                        .start();
                process.getOutputStream().close();
                if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
                    process.descendants().forEach(ProcessHandle::destroyForcibly);
                    process.destroyForcibly();
                    throw new AssertionError(builder.command() + " hangs; it printed: " + text(out) + text(err));
                }
                return new Result(process.exitValue(), text(out), text(err));
            } finally {
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException | InterruptedException e) {
            throw new AssertionError("cannot run " + builder.command(), e);
        }
    }

    public static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + TIMEOUT.toNanos() / 2;
        while (!condition.call()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left to wait for %s", what)
                    .isPositive();
            Thread.sleep(50);
        }
    }

    private static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    }
}
