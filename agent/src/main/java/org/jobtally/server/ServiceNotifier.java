package org.jobtally.server;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.Libc;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** systemd's sd_notify protocol. Outside a unit of {@code Type=notify} it does nothing. */
final class ServiceNotifier {
    private final @Nullable String address;
    private final long watchdogMicros;
    private final WorkerPool sender = new WorkerPool("notify", 1, 4);

    ServiceNotifier(Map<String, String> environment, long pid) {
        String socket = environment.getOrDefault("NOTIFY_SOCKET", "");
        // A leading @ stands for the NUL of the abstract namespace.
        address = socket.startsWith("@") ? "\0" + socket.substring(1) : socket.startsWith("/") ? socket : null;
        String micros = environment.getOrDefault("WATCHDOG_USEC", "");
        boolean ours = environment.getOrDefault("WATCHDOG_PID", "" + pid).equals("" + pid);
        watchdogMicros = address != null && ours && micros.matches("\\d{1,18}") ? Long.parseLong(micros) : 0;
    }

    void ready(String status) {
        send("READY=1\nSTATUS=" + status + "\n");
    }

    void stopping() {
        send("STOPPING=1\n");
    }

    /** Each sign of life passes through both loops, so that the watchdog restarts an agent in which either is stuck. */
    @SuppressWarnings("FutureReturnValueIgnored") // It runs until the loop is closed.
    void feedWatchdog(ScheduledExecutorService firstLoop, Executor secondLoop) {
        if (watchdogMicros > 0) {
            Runnable alive = () -> secondLoop.execute(() -> sender.offer(() -> send("WATCHDOG=1\n")));
            firstLoop.scheduleWithFixedDelay(
                    Log.guarded("the watchdog timer", alive),
                    0,
                    Math.max(1000, watchdogMicros / 3),
                    TimeUnit.MICROSECONDS);
        }
    }

    private void send(String message) {
        if (address != null) {
            try {
                Libc.sendDatagram(address, message.getBytes(StandardCharsets.UTF_8));
            } catch (IOException e) {
                Log.warn("cannot notify the service manager: " + e.getMessage());
            }
        }
    }
}
