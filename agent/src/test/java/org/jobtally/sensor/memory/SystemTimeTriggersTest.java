package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.cgroup.FakeTree;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemTimeTriggersTest {
    private static final long ROOM_BYTES = 16 << 20;
    private static final MemoryReading ANY =
            new MemoryReading(null, 0, 0, 0, 0, 0, 0, 0, null, new MemoryReading.Flows(0L, 0L, null, 0L, null), false);

    @Test
    void onlyTheJobThatSpentSystemTimeFires(@TempDir Path root) throws Exception {
        FakeTree tree = new FakeTree(root).with("cpu.stat", "system_usec 0");
        Set<Integer> fired = ConcurrentHashMap.newKeySet();
        ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();
        try {
            SystemTimeTriggers triggers = new SystemTimeTriggers(loop);
            // More jobs than one period reads.
            for (int i = 0; i < 100; i++) {
                int job = i;
                Trigger.Setter setter = triggers.setter(
                        tree.with(job + "/cpu.stat", "system_usec 0").v2().child("" + job), 1);
                CompletableFuture.completedFuture(setter)
                        .thenComposeAsync(on -> on.set(ANY, ROOM_BYTES, () -> fired.add(job)), loop)
                        .get();
            }
            loop.submit(() -> tree.with("cpu.stat", "system_usec 9000")
                            .with("0/cpu.stat", "system_usec 1000")
                            .with("99/cpu.stat", "system_usec 8000"))
                    .get();

            Shell.await("a trigger", () -> !fired.isEmpty());
            assertThat(fired).containsExactly(99);
        } finally {
            loop.shutdownNow();
        }
    }

    @Test
    void onlyTheStepThatSpentSystemTimeFires(@TempDir Path root) throws Exception {
        FakeTree tree = new FakeTree(root).with("cpu.stat", "system_usec 0").with("job/cpu.stat", "system_usec 0");
        Set<String> fired = ConcurrentHashMap.newKeySet();
        ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();
        try {
            SystemTimeTriggers triggers = new SystemTimeTriggers(loop);
            for (String step : List.of("job/idle", "job/busy")) {
                Trigger.Setter setter = triggers.setter(
                        tree.with(step + "/cpu.stat", "system_usec 0").v2().child(step), 2);
                loop.submit(() -> setter.set(ANY, ROOM_BYTES, () -> fired.add(step))
                                .join())
                        .get();
            }
            // Each rise is less than the 2 ms that the room allows.
            for (int micros = 900; micros < 3000; micros += 900) {
                assertThat(fired).isEmpty();
                String stat = "system_usec " + micros;
                loop.submit(() -> tree.with("cpu.stat", stat)
                                .with("job/cpu.stat", stat)
                                .with("job/busy/cpu.stat", stat))
                        .get();
                loop.schedule(() -> {}, 250, TimeUnit.MILLISECONDS).get();
            }

            Shell.await("a trigger", () -> !fired.isEmpty());
            assertThat(fired).containsExactly("job/busy");
        } finally {
            loop.shutdownNow();
        }
    }
}
