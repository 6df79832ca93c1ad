package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.Assertions;
import org.jobtally.testing.BootsGuests;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Guest;
import org.jobtally.testing.Needs;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The sensors and {@code run} on cgroup v2 and an older kernel, in one boot of the guest. */
@BootsGuests
class CgroupV2IT {
    private static final int UNIT_MIB = 64;
    private static final long UNIT = (long) UNIT_MIB << 20;
    private static final List<PeakCase> CASES = List.of(
            PeakCase.STEADY_NEED_WHILE_WRITING,
            PeakCase.SPIKE_BENEATH_AN_OLD_HIGH,
            PeakCase.SHARED_FILE_BENEATH_AN_OLD_HIGH,
            PeakCase.SPIKE_AT_THE_LIMIT,
            PeakCase.SWAPPED_OUT);

    /**
     * Each run starts in a cgroup that has processes, as in a login session. One late reading rightly raises a peak, and
     * emulation can stall the sensor, so the cases that bound a peak from above get three tries.
     */
    private static final String SCRIPT = """
            set -e
            W='%s'
            tight=%d
            peaks() {
              java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp 'agent/target/test-classes:agent/target/jobtally.jar:%s' \\
                org.jobtally.sensor.memory.PeakCase "$W" /scratch %d "$@" >>/out/peaks
            }
            fallocate -l 512M /scratch/swap
            chmod 600 /scratch/swap
            mkswap /scratch/swap
            swapon /scratch/swap
            peaks %s
            for _ in 2 3; do
              awk "/^STEADY_NEED_WHILE_WRITING / && \\$2 < $tight { met = 1 } END { exit !met }" /out/peaks ||
                peaks STEADY_NEED_WHILE_WRITING
            done
            slice=/sys/fs/cgroup/user.slice
            mkdir $slice
            echo +memory | tee /sys/fs/cgroup/cgroup.subtree_control >$slice/cgroup.subtree_control
            run() {
              mkdir -p "$slice/$1.$2"
              echo $$ >"$slice/$1.$2/cgroup.procs"
              echo 2G >"$slice/$1.$2/memory.max"
              ./jobtally run --mem 1G --format json --output "/out/$1.json" -- sh -c "cat /proc/self/cgroup; $3" >"/out/$1.cgroup"
            }
            for _ in 1 2 3; do
              rm -f /scratch/f
              run free scope "dd if=/dev/zero of=/scratch/f bs=1M count=192 status=none; $W exec 64; $W storm 50"
              if jq -e ".memory.peak_bytes <= $tight" /out/free.json; then break; fi
            done
            [ "$(cat /proc/$$/cgroup)" = 0::/user.slice/free.scope ]
            run limited service "$W hold 64 0"
            find /sys/fs/cgroup -type d -name 'jobtally*' >/out/left
            """;

    @TempDir
    static Path out;

    @BeforeAll
    static void boot() throws IOException {
        Needs.programs("jq", "mkswap", "swapon");
        String assertj = Assertions.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath();
        String cases = String.join(" ", CASES.stream().map(PeakCase::name).toList());
        Guest.run(out, SCRIPT.formatted(Checkout.program("workload"), 3 * UNIT, assertj, UNIT_MIB, cases))
                .ok();
    }

    @ParameterizedTest
    @FieldSource("CASES")
    void thePeakHoldsTheNeed(PeakCase job) throws IOException {
        assertThat(peakBytes(job)).isGreaterThanOrEqualTo(job.needUnits * UNIT);
    }

    @Test
    void steadyWritingIsLeftOut() throws IOException {
        assertThat(peakBytes(PeakCase.STEADY_NEED_WHILE_WRITING)).isLessThan(3 * UNIT);
    }

    @Test
    void whatPassesTheLimitIsTheSwapPeak() throws IOException {
        assertThat(column(PeakCase.SWAPPED_OUT, 2)).isBetween(UNIT, 2 * UNIT + (16 << 20));
        assertThat(column(PeakCase.SPIKE_AT_THE_LIMIT, 2)).isZero();
        assertThat(report("limited").at("/memory/swap_peak_bytes").isNull()).isTrue();
    }

    @Test
    void aRunFromAPopulatedCgroupGetsMemoryFiguresWithinIt() throws IOException {
        JsonNode report = report("free");

        assertThat(Files.readString(out.resolve("free.cgroup"))).startsWith("0::/user.slice/free.scope/jobtally-run-");
        assertThat(report.get("complete").asBoolean()).isTrue();
        assertThat(report.get("processes").asInt()).isBetween(54, 55);
        assertThat(report.at("/memory/peak_source").asText()).isEqualTo("cgroup");
        assertThat(report.at("/memory/peak_bytes").asLong()).isBetween(UNIT, 3 * UNIT);
        assertThat(report.at("/memory/cgroup_peak_bytes").asLong()).isGreaterThanOrEqualTo(4 * UNIT);
    }

    @Test
    void aRunInAServiceStaysThereAndSaysWhereItsPeakIsFrom() throws IOException {
        JsonNode memory = report("limited").get("memory");

        assertThat(Files.readString(out.resolve("limited.cgroup"))).startsWith("0::/user.slice/limited.service/");
        assertThat(memory.get("peak_source").asText()).isEqualTo("processes");
        assertThat(memory.get("peak_bytes").asLong()).isBetween(UNIT, UNIT + (16 << 20));
        assertThat(memory.get("cgroup_peak_bytes").isNull()).isTrue();
    }

    @Test
    void noCgroupIsLeftBehind() {
        assertThat(out.resolve("left")).isEmptyFile();
    }

    private static long peakBytes(PeakCase job) throws IOException {
        return column(job, 1);
    }

    private static long column(PeakCase job, int column) throws IOException {
        return Files.readAllLines(out.resolve("peaks")).stream()
                .filter(line -> line.startsWith(job + " "))
                .mapToLong(line -> Long.parseLong(line.split(" ", -1)[column]))
                .min()
                .orElseThrow();
    }

    private static JsonNode report(String name) throws IOException {
        return new ObjectMapper().readTree(out.resolve(name + ".json").toFile());
    }
}
