package org.jobtally.kernel.events;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.support.CpuList;

/** The CPUs that a kernel could ever run on, those it runs on now and those in {@code nohz_full}, and its memory. */
public record Machine(BitSet possibleCpus, BitSet onlineCpus, BitSet ticklessCpus, long memoryBytes) {
    private static final Path CPUS = Path.of("/sys/devices/system/cpu");
    private static final Path MEMINFO = Path.of("/proc/meminfo");
    private static final Pattern MEM_TOTAL = Pattern.compile("MemTotal:\\s+(\\d{1,15}) kB");

    public static Machine read() throws Refusal {
        try {
            Matcher total = MEM_TOTAL.matcher(Files.readString(MEMINFO));
            if (!total.find()) {
                throw new IOException(MEMINFO + " has no MemTotal");
            }
            return new Machine(
                    CpuList.parse(Files.readString(CPUS.resolve("possible"))),
                    CpuList.parse(Files.readString(CPUS.resolve("online"))),
                    ticklessCpus(CPUS.resolve("nohz_full")),
                    Long.parseLong(total.group(1)) * 1024);
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal(
                    "cannot learn this machine's CPUs and memory: " + e.getMessage(),
                    "run on Linux, with /proc and /sys mounted");
        }
    }

    /** Where none is set, the file is missing, blank or says "(null)", by the kernel's build. */
    static BitSet ticklessCpus(Path file) {
        try {
            return CpuList.parse(Files.readString(file));
        } catch (IOException | IllegalArgumentException none) {
            return new BitSet();
        }
    }
}
