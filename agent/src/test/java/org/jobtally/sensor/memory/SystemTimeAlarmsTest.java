package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jobtally.kernel.cgroup.FakeTree;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemTimeAlarmsTest {
    private static final long ROOM_BYTES = 16 << 20;
    private static final MemoryReading ANY = new MemoryReading(null, 0, 0, 0, 0, 0, 0, 0, 0L, null, 0L, false);

    @Test
    void onlyTheJobThatSpentSystemTimeRings(@TempDir Path root) throws Exception {
        FakeTree tree = new FakeTree(root).with("cpu.stat", "system_usec 0");
        Set<Integer> rang = ConcurrentHashMap.newKeySet();
        ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();
        try {
            SystemTimeAlarms alarms = new SystemTimeAlarms(loop);
            // More jobs than one period glances at.
            for (int i = 0; i < 100; i++) {
                int job = i;
                Alarm.Setter setter = alarms.setter(
                        tree.with(job + "/cpu.stat", "system_usec 0").v2().child("" + job));
                CompletableFuture.completedFuture(setter)
                        .thenComposeAsync(on -> on.set(ANY, ROOM_BYTES, () -> rang.add(job)), loop)
                        .get();
            }
            loop.submit(() -> tree.with("cpu.stat", "system_usec 9000")
                            .with("0/cpu.stat", "system_usec 1000")
                            .with("99/cpu.stat", "system_usec 8000"))
                    .get();

            Shell.await("an alarm", () -> !rang.isEmpty());
            assertThat(rang).containsExactly(99);
        } finally {
            loop.shutdownNow();
        }
    }
}
