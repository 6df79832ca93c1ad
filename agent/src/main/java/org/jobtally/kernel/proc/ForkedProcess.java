package org.jobtally.kernel.proc;

import java.nio.file.Path;
import java.util.Map;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * What a forked process shares with its parent at one moment. After an exec that is nothing.
 *
 * @param inheritedBytes the part of its RSS that it still shares with its parent, as near as {@code /proc} tells
 */
public record ForkedProcess(String name, int ppid, long minorFaults, long rssBytes, long inheritedBytes) {
    private static final long PF_FORKNOEXEC = 0x40;
    /** Spares the walk through the parent's page tables for a shell's forks. */
    private static final long MIN_PAGES = 1024;

    /**
     * Null for a small process, and one that is exiting. It can hang, and takes about as long as the fork did.
     *
     * @param parents the parents' memory maps that were read just now, by pid
     */
    public static @Nullable ForkedProcess read(int pid, Map<Integer, KernelFile> parents) {
        String stat = file(pid, "stat").text();
        int nameEnd = stat.lastIndexOf(')');
        String[] fields = stat.substring(nameEnd + 1).strip().split(" ", -1);
        if (fields.length < 22 || Long.parseLong(fields[21]) < MIN_PAGES) {
            return null;
        }
        String name = stat.substring(stat.indexOf('(') + 1, nameEnd);
        int ppid = Integer.parseInt(fields[1]);
        if ((Long.parseLong(fields[6]) & PF_FORKNOEXEC) == 0) {
            return new ForkedProcess(name, ppid, 0, 0, 0);
        }
        KernelFile own = file(pid, "smaps_rollup");
        KernelFile parent = parents.computeIfAbsent(ppid, key -> file(key, "smaps_rollup"));
        long inherited = 0;
        for (String kind : new String[] {"Shared_Clean", "Shared_Dirty"}) {
            inherited += Math.min(bytes(own, kind), bytes(parent, kind));
        }
        long rss = bytes(own, "Rss");
        return rss == 0 ? null : new ForkedProcess(name, ppid, Long.parseLong(fields[7]), rss, inherited);
    }

    private static KernelFile file(int pid, String name) {
        return KernelFile.read(Path.of("/proc/" + pid), name);
    }

    private static long bytes(KernelFile maps, String key) {
        String text = maps.text();
        int at = text.indexOf("\n" + key + ":");
        return at < 0
                ? 0
                : Sizes.KIB
                        * Long.parseLong(text.substring(at + key.length() + 2, text.indexOf("kB", at))
                                .strip());
    }
}
