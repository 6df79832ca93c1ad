package org.jobtally.sensor.memory;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.ScratchCgroup;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.FakeJob;
import org.jobtally.testing.Shell;

/**
 * Jobs whose need hides behind page cache. Sizes are in units of {@code $U} MiB.
 *
 * <p>A pause lets the sensor fall quiet, or keeps two phases out of one interval.
 */
enum PeakCase {
    STEADY_NEED_WHILE_WRITING(1, 0, "$W hold $U 600 & until_held $!; write f 3; kill $!; wait"),
    SPIKE_ON_TOP_OF_CACHE(1, 0, "write f 3; sleep 1; $W exec $U"),
    SPIKE_THEN_CACHE(1, 0, "$W exec $U; write f 3"),
    SPIKE_BENEATH_AN_OLD_HIGH(1, 0, "write f 3; sleep .3; rm f; sleep 1; $W together 2 $((U / 2))"),
    SPIKE_RIGHT_AFTER_A_DELETION(1, 0, "write f 3; sleep 1; rm f; $W exec $U"),
    HUGE_PAGES_BENEATH_AN_OLD_HIGH(1, 0, "write f 3; sleep .3; rm f; sleep .3; $W huge $U"),
    SHARED_FILE_BENEATH_AN_OLD_HIGH(1, 0, "write f 3; sleep .3; rm f; sleep 1; write $SHM/f 1; rm $SHM/f"),
    SPIKE_AT_THE_LIMIT(1, 3, "write f 4; sleep 1; $W exec $U; write g 2"),
    SHARED_FILE_AND_MAPPED_FILE(2, 0, "write $SHM/f 1; write f 1; write g 2; $W map 1.5 <f; rm $SHM/f"),
    /** For a machine with swap. */
    SWAPPED_OUT(2, 1, "$W hold $((2 * U)) 1");

    private static final String FUNCTIONS = """
            write() { dd if=/dev/zero of="$1" bs=1M count=$(($2 * U)) status=none; }
            until_held() { until [ "$(awk '/^RssAnon/ {print $2}' "/proc/$1/status")" -ge $((U * 1000)) ]; do sleep .1; done; }
            """;

    final int needUnits;
    private final int limitUnits;
    private final String script;

    PeakCase(int needUnits, int limitUnits, String script) {
        this.needUnits = needUnits;
        this.limitUnits = limitUnits;
        this.script = script;
    }

    /**
     * Runs the job in a new cgroup, with no request.
     *
     * @param disk a directory on a file system with page cache
     * @param stalled whether the loop is kept from reading for as long as the job runs
     */
    Usage measure(KernelLoop loop, Path workload, Path disk, int unitMebibytes, boolean stalled) throws Exception {
        Path files = Files.createTempDirectory(disk, "jobtally-test");
        Path shared = Files.createTempDirectory(Path.of("/dev/shm"), "jobtally-test");
        try (ScratchCgroup job = ScratchCgroup.make(name())) {
            if (limitUnits > 0) {
                job.limit((long) limitUnits * unitMebibytes);
                job.allowSwap(this == SWAPPED_OUT);
            }
            ProcessBuilder shell = job.shell(FUNCTIONS + script).directory(files.toFile());
            shell.environment().putAll(Map.of("W", "" + workload, "U", "" + unitMebibytes, "SHM", "" + shared));
            Runnable work = () -> Shell.run(shell, Shell.TIMEOUT).ok();
            try (FakeJob sensors = new FakeJob(loop, job.cgroup(), true)) {
                if (stalled) {
                    loop.runAndWait(work);
                } else {
                    work.run();
                }
                return sensors.read();
            }
        } finally {
            Shell.run("rm", "-rf", files, shared);
        }
    }

    /** For the guest, where one JVM must serve: {@code WORKLOAD DISK UNIT_MIB CASE...} prints a line for each case. */
    public static void main(String[] arguments) throws Exception {
        try (KernelLoop loop = KernelLoop.start()) {
            for (String name : List.of(arguments).subList(3, arguments.length)) {
                Usage reading = valueOf(name)
                        .measure(
                                loop,
                                Path.of(arguments[0]),
                                Path.of(arguments[1]),
                                Integer.parseInt(arguments[2]),
                                false);
                System.out.println(
                        name + " " + reading.get(Figure.PEAK_BYTES) + " " + reading.get(Figure.SWAP_PEAK_BYTES));
            }
        }
    }
}
