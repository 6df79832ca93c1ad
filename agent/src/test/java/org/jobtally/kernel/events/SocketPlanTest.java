package org.jobtally.kernel.events;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import org.jobtally.kernel.events.SocketPlan.CpuSocket;
import org.jobtally.support.CpuList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocketPlanTest {
    @ParameterizedTest
    @CsvSource({
        "0, 0, 1, 128",
        "0-1, 0-1, 8, 128",
        "0-63, 0-63, 64, 512",
        "0-255, 0-255, 2048, 1024",
        "0-8191, 0-8191, 65536, 1024",
        "0-239, 0-3, 16, 128"
    })
    void coversEveryPossibleCpuWithinTheCap(String possible, String online, long memoryGib, long capMib) {
        SocketPlan plan = SocketPlan.of(
                new Machine(CpuList.parse(possible), CpuList.parse(online), new BitSet(), memoryGib << 30));

        assertThat(plan.cpuSockets().stream().mapToInt(CpuSocket::cpu).toArray())
                .isEqualTo(CpuList.parse(possible).stream().toArray());
        assertThat(plan.totalBytes()).isBetween((capMib - 1) << 20, capMib << 20);
        assertThat(plan.cpuSockets()).allMatch(socket -> socket.bufferBytes() >= 64 << 10);
    }

    @ParameterizedTest
    @CsvSource({"0-1, 16, 335", "0-63, 16, 10", "0-255, 2048, 20"})
    void smallerSocketsHoldAShorterStorm(String cpus, long memoryGib, long millis) {
        BitSet all = CpuList.parse(cpus);
        assertThat(SocketPlan.of(new Machine(all, all, new BitSet(), memoryGib << 30))
                                .holdsMicros()
                        / 1000)
                .isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"2-3, 2-3", "'', ''", "'   (null)', ''", ", ''"})
    void onlyCpusInNohzFullAreTickless(String listed, String tickless, @TempDir Path directory) throws IOException {
        Path file = directory.resolve("nohz_full");
        if (listed != null) {
            Files.writeString(file, listed + "\n");
        }
        BitSet all = CpuList.parse("0-3");
        SocketPlan plan = SocketPlan.of(new Machine(all, all, Machine.ticklessCpus(file), 16L << 30));

        assertThat(plan.cpuSockets().stream()
                        .filter(CpuSocket::tickless)
                        .mapToInt(CpuSocket::cpu)
                        .toArray())
                .isEqualTo(CpuList.parse(tickless).stream().toArray());
    }

    @Test
    void cpusThatAreOfflineTakeLittleFromTheOthers() {
        SocketPlan plan =
                SocketPlan.of(new Machine(CpuList.parse("0-239"), CpuList.parse("0-3"), new BitSet(), 16L << 30));

        assertThat(plan.cpuSockets().get(0).bufferBytes())
                .isEqualTo(8 * plan.cpuSockets().get(4).bufferBytes());
    }
}
