package org.jobtally.kernel.cgroup;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cgroups of one process, as {@code /proc/PID/cgroup} gives them: lines of {@code 4:cpu,cpuacct:/some/path}.
 *
 * @param v1Paths by controller, from the root of each hierarchy
 */
public record Membership(
        Map<String, String> v1Paths, @Nullable String v2Path) {

    /** Empty if the process has gone. */
    public static Membership of(long pid) {
        return parse(KernelFile.read(Path.of("/proc/" + pid), "cgroup").text());
    }

    public static Membership parse(String text) {
        Map<String, String> v1Paths = new HashMap<>();
        String v2Path = null;
        for (String line : text.split("\n", -1)) {
            String[] fields = line.split(":", 3);
            if (fields.length < 3 || !fields[2].startsWith("/")) {
                continue;
            }
            if (fields[1].isEmpty()) {
                v2Path = fields[2];
            } else {
                Stream.of(fields[1].split(",", -1)).forEach(controller -> v1Paths.put(controller, fields[2]));
            }
        }
        return new Membership(Map.copyOf(v1Paths), v2Path);
    }
}
