package org.jobtally.sensor.energy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.FakeJob;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.Sensors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two packages of 100 W each, whose counters wrap every 1,000 J. The job uses one of the four CPUs that are busy. */
class EnergySensorTest {
    private final KernelLoop loop = KernelLoop.start();
    private final AtomicLong seconds = new AtomicLong();

    @TempDir
    Path root;

    @AfterEach
    void stop() {
        loop.close();
    }

    @Test
    void aJobGetsItsShareThroughWrapsOnceItHasRunForTenSeconds() throws Exception {
        for (var zone : Map.of("0", "package-0", "1", "package-1", "2", "psys", "0:0", "core")
                .entrySet()) {
            write("intel-rapl:" + zone.getKey() + "/name", zone.getValue());
            write("intel-rapl:" + zone.getKey() + "/max_energy_range_uj", 1_000_000_000);
        }
        advanceTo(0);
        PackageEnergy packages = new PackageEnergy(root, root.resolve("stat"), () -> seconds.get() * 1_000_000_000);
        Sensors node = new Sensors(List.of(new Sensor.Type("energy", true, packages::open)));
        try (FakeJob job = new FakeJob(loop, node, Cgroup.v2(root.resolve("job")), true)) {
            advanceTo(8);
            assertThat(job.read().get(Figure.CPU_ENERGY_JOULES)).isNull();

            Usage usage = null;
            for (long at = 16; at <= 40; at += 8) {
                advanceTo(at);
                usage = job.read();
            }

            assertThat(usage.get(Figure.CPU_ENERGY_JOULES)).isEqualTo(40 * 200 / 4.0);
            assertThat(usage.resuming(usage).get(Figure.CPU_ENERGY_JOULES))
                    .as("after a restart")
                    .isEqualTo(4000);
        }
    }

    private void advanceTo(long now) throws IOException {
        seconds.set(now);
        for (String zone : List.of("0", "1", "2", "0:0")) {
            write("intel-rapl:" + zone + "/energy_uj", (700 + 100 * now) % 1000 * 1_000_000);
        }
        write(
                "stat",
                "cpu  " + 300 * now + " 0 " + 100 * now + " " + 1200 * now + " 5 0 0 0 0 0\ncpu0 1 1 1 1 1 1 1 1");
        write("job/cpu.stat", "usage_usec " + now * 1_000_000);
    }

    private void write(String file, Object value) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), value + "\n");
    }
}
