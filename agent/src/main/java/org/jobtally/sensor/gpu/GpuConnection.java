package org.jobtally.sensor.gpu;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The agent's end of a {@link GpuHelper}, which it starts when first asked. */
public final class GpuConnection {
    /** The helper counts against the agent's memory limit. */
    private static final String JVM_OPTIONS = "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions"
            + " -XX:+UseSerialGC -Xms4m -Xmx32m -Xmn1m -XX:TieredStopAtLevel=1 -XX:CICompilerCount=1"
            + " -XX:ReservedCodeCacheSize=8m -XX:CompressedClassSpaceSize=16m -XX:-UsePerfData -Xlog:disable"
            + " -XX:GuaranteedSafepointInterval=0 -XX:AsyncDeflationInterval=0 -XX:+SuppressFatalErrorMessage"
            + " --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -Djnr.ffi.x86asm.enabled=false";

    private static final String DIED = "the process that reads the GPUs has died";
    private static final String NATIVE_PATH = "jffi.boot.library.path";

    private static final Object STARTING = new Object();
    private static long latestPid;

    private final Map<String, String> environment;
    private volatile @Nullable Process process;
    private volatile boolean closed;

    /** @param environment what the helper has beyond the agent's own */
    GpuConnection(Map<String, String> environment) {
        this.environment = environment;
    }

    /** For a caller that takes its other children for a job. It waits while a helper is being started. */
    public static boolean isHelper(int pid) {
        synchronized (STARTING) {
            return pid == latestPid;
        }
    }

    /** It can hang. The helper dies with the thread that first calls this. */
    GpuHelper.Answer read() throws IOException {
        Process helper = process != null ? process : start();
        try {
            helper.getOutputStream().write('\n');
            helper.getOutputStream().flush();
        } catch (IOException e) {
            throw new IOException(DIED, e);
        }
        BufferedReader lines = helper.inputReader(StandardCharsets.UTF_8);
        String line;
        do {
            // A driver's library may print too.
            line = lines.readLine();
        } while (line != null && !line.startsWith("{"));
        if (line == null) {
            throw new IOException(DIED);
        }
        GpuHelper.Answer answer = Json.read(GpuHelper.Answer.class, line.getBytes(StandardCharsets.UTF_8));
        if (answer.failure() != null) {
            throw new IOException(answer.failure());
        }
        return answer;
    }

    /** For any thread. It does not wait: the helper may be past killing. */
    void close() {
        closed = true;
        Process helper = process;
        if (helper != null) {
            helper.toHandle().destroyForcibly();
        }
    }

    private Process start() throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(JVM_OPTIONS.split(" ", -1)));
        command.add("-D" + NATIVE_PATH + "=" + System.getProperty(NATIVE_PATH, ""));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), GpuHelper.class.getName()));
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().putAll(environment);
        Process started;
        synchronized (STARTING) {
            started = builder.start();
            latestPid = started.pid();
        }
        process = started;
        if (closed) {
            close();
        }
        return started;
    }
}
