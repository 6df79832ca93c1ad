package org.jobtally.kernel.proc;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.netlink.CFunction;

/**
 * Gives back the pages that this process has used and may not use again: what is free in the C heap, and the JVM's own
 * code and classes. The latter stay in the page cache, so one that is needed again costs a minor fault.
 */
public final class OwnPages {
    private static final int MADV_DONTNEED = 4;

    record Range(long start, long end) {}

    private final CFunction madvise = new CFunction("madvise");
    private final CFunction mallocTrim = new CFunction("malloc_trim");
    private final List<Range> ofRuntime;

    public OwnPages() throws IOException {
        try (BufferedReader smaps = Files.newBufferedReader(Path.of("/proc/self/smaps"), StandardCharsets.ISO_8859_1)) {
            ofRuntime = unchanging(smaps, System.getProperty("java.home"));
        }
    }

    public void release() {
        mallocTrim.call(0);
        for (Range range : ofRuntime) {
            madvise.call(range.start, range.end - range.start, MADV_DONTNEED);
        }
    }

    /**
     * The call loses whatever is not also in the file. So it is only for the files that a JVM never unmaps, where they
     * cannot be written and were not before.
     */
    static List<Range> unchanging(BufferedReader smaps, String javaHome) throws IOException {
        List<Range> ranges = new ArrayList<>();
        Range candidate = null;
        for (String line = smaps.readLine(); line != null; line = smaps.readLine()) {
            int space = line.indexOf(' ');
            if (line.charAt(space - 1) != ':') {
                candidate = line.charAt(space + 2) != 'w' && isOfRuntime(line, javaHome) ? range(line, space) : null;
            } else if ((line.startsWith("Anonymous:") || line.startsWith("Swap:")) && !line.endsWith(" 0 kB")) {
                candidate = null;
            } else if (candidate != null && line.startsWith("VmFlags:")) {
                ranges.add(candidate);
            }
        }
        return ranges;
    }

    private static boolean isOfRuntime(String mapping, String javaHome) {
        return mapping.endsWith(" " + javaHome + "/lib/server/libjvm.so")
                || mapping.endsWith(" " + javaHome + "/lib/modules")
                || mapping.endsWith(" " + javaHome + "/lib/server/classes.jsa");
    }

    private static Range range(String mapping, int end) {
        int dash = mapping.indexOf('-');
        return new Range(
                Long.parseUnsignedLong(mapping, 0, dash, 16), Long.parseUnsignedLong(mapping, dash + 1, end, 16));
    }
}
