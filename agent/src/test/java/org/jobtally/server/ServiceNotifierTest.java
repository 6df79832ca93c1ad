package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import jnr.unixsocket.UnixDatagramChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.jobtally.support.WorkerPool;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(300)
class ServiceNotifierTest {
    @Test
    void readinessReachesAPathAndAnAbstractAddress(@TempDir Path directory) throws Exception {
        for (String address : List.of(directory + "/notify", "@" + directory)) {
            try (UnixDatagramChannel systemd = UnixDatagramChannel.open()) {
                systemd.bind(new UnixSocketAddress(address.replace('@', '\0')));
                ServiceNotifier notifier = new ServiceNotifier(Map.of("NOTIFY_SOCKET", address), 1);
                notifier.ready("listening");
                notifier.stopping();
                assertThat(next(systemd)).isEqualTo("READY=1\nSTATUS=listening\n");
                assertThat(next(systemd)).isEqualTo("STOPPING=1\n");
            }
        }
    }

    @Test
    void theWatchdogIsFedOnlyWhileBothLoopsTurn(@TempDir Path directory) throws Exception {
        String address = directory + "/notify";
        ScheduledExecutorService first = Executors.newSingleThreadScheduledExecutor();
        ArrayBlockingQueue<Runnable> second = new ArrayBlockingQueue<>(1);
        try (UnixDatagramChannel systemd = UnixDatagramChannel.open()) {
            systemd.bind(new UnixSocketAddress(address));
            ServiceNotifier notifier = new ServiceNotifier(
                    Map.of("NOTIFY_SOCKET", address, "WATCHDOG_USEC", "30000", "WATCHDOG_PID", "7"), 7);
            notifier.feedWatchdog(first, second::offer);
            second.take();
            Runnable turn = second.take();
            notifier.stopping();
            assertThat(next(systemd)).isEqualTo("STOPPING=1\n");
            turn.run();
            assertThat(next(systemd)).isEqualTo("WATCHDOG=1\n");
        } finally {
            first.shutdownNow();
        }
    }

    static String next(UnixDatagramChannel channel) throws Exception {
        ByteBuffer buffer = ByteBuffer.allocate(1024);
        new WorkerPool("systemd", 1, 1)
                .call(() -> channel.receive(buffer))
                .get(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        return new String(buffer.array(), 0, buffer.position(), StandardCharsets.UTF_8);
    }
}
