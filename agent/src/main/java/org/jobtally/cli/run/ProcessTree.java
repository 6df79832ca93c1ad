package org.jobtally.cli.run;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/** The few things that a run asks of {@code /proc}. A process that has gone gives no answer. */
final class ProcessTree {
    private static final int MAX_DESCENDANTS = 32_768;

    private ProcessTree() {}

    /** One field of {@code /proc/PID/status}; the kernel escapes newlines in the name. */
    static @Nullable String status(long pid, String field) {
        String status = read("/proc/" + pid + "/status");
        int at = status.indexOf("\n" + field + ":");
        return at < 0
                ? null
                : status.substring(at + field.length() + 2, status.indexOf('\n', at + 1))
                        .strip();
    }

    static @Nullable BitSet allowedCpus(int pid) {
        String list = status(pid, "Cpus_allowed_list");
        return list == null ? null : CpuList.parse(list);
    }

    /** Parents come before their children. */
    static List<Integer> descendants(int ancestor) {
        List<Integer> found = new ArrayList<>();
        if (!new File("/proc/thread-self/children").exists()) {
            // Without CONFIG_PROC_CHILDREN it takes a scan of every process.
            ProcessHandle.of(ancestor).stream()
                    .flatMap(ProcessHandle::descendants)
                    .limit(MAX_DESCENDANTS)
                    .forEach(process -> found.add((int) process.pid()));
            return found;
        }
        addChildren(ancestor, found);
        for (int i = 0; i < found.size() && found.size() < MAX_DESCENDANTS; i++) {
            addChildren(found.get(i), found);
        }
        return found;
    }

    private static void addChildren(int pid, List<Integer> found) {
        String[] threads = new File("/proc/" + pid + "/task").list();
        for (String thread : threads == null ? new String[0] : threads) {
            for (String child :
                    read("/proc/" + pid + "/task/" + thread + "/children").split(" ", -1)) {
                if (!child.isEmpty()) {
                    found.add(Integer.valueOf(child));
                }
            }
        }
    }

    private static String read(String file) {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}
