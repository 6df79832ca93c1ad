package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.model.GpuNumbering;
import org.jobtally.model.merge.HostList;

/**
 * Slurm numbers a node's GPUs in the order of their lines in gres.conf, unless it has detected them through the vendor's
 * library: then by PCI bus. Minor numbers need not follow the bus.
 */
final class GresConf {
    private static final Pattern NUMBERED_FILE = Pattern.compile(".*\\D(\\d{1,4})");

    private GresConf() {}

    /** It can hang. */
    static GpuNumbering read(Path file, String node) {
        try {
            return numbering(SlurmConf.readLines(file), node);
        } catch (IOException absent) {
            return GpuNumbering.UNKNOWN;
        }
    }

    private static GpuNumbering numbering(List<Map<String, String>> lines, String node) {
        String ofAll = "off";
        String ofNode = null;
        List<Integer> minors = new ArrayList<>();
        for (Map<String, String> line : lines) {
            String nodes = line.get("nodename");
            if (nodes != null && !HostList.expand(nodes).contains(node)) {
                continue;
            }
            ofAll = nodes == null ? line.getOrDefault("autodetect", ofAll) : ofAll;
            ofNode = nodes == null ? ofNode : line.getOrDefault("autodetect", ofNode);
            if ("gpu".equalsIgnoreCase(line.get("name"))) {
                if (line.containsKey("multiplefiles")) {
                    return GpuNumbering.UNKNOWN;
                }
                for (String name : HostList.expand(line.getOrDefault("file", "").replaceAll("[^,]*/", ""))) {
                    Matcher numbered = NUMBERED_FILE.matcher(name);
                    if (!numbered.matches()) {
                        return GpuNumbering.UNKNOWN;
                    }
                    minors.add(Integer.valueOf(numbered.group(1)));
                }
            }
        }
        String detection = Objects.requireNonNullElse(ofNode, ofAll).toLowerCase(Locale.ROOT);
        if (detection.equals("nvidia")) {
            // This plugin knows no bus order, so Slurm sorts by file.
            minors.sort(null);
        }
        return new GpuNumbering(List.copyOf(minors), detection.equals("nvml") || detection.equals("rsmi"));
    }
}
