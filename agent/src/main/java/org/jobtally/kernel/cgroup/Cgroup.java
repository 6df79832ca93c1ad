package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/**
 * One cgroup: a directory on v2, and one in each controller's hierarchy on v1. The directories need not exist. A cgroup
 * that is not there, or goes during a read, gives nulls and empty lists. Any thread may call.
 */
public final class Cgroup {
    /** Slurm gives tasks their own directories in the first two only. */
    private static final List<String> PREFERRED_CONTROLLERS = List.of("memory", "cpuacct", "freezer", "cpuset");

    private static final long NANOS_PER_MICRO = 1000;
    /** {@code USER_HZ} is 100 on x86-64 and aarch64. */
    private static final long NANOS_PER_TICK = 10_000_000;

    private final Map<String, Path> byController;
    private final @Nullable Path unified;

    private Cgroup(Map<String, Path> byController, @Nullable Path unified) {
        this.byController = byController;
        this.unified = unified;
    }

    /** From its directories, each by the name of one controller, such as {@code memory} or {@code cpuacct}. */
    public static Cgroup v1(Map<String, Path> byController) {
        return new Cgroup(new TreeMap<>(byController), null);
    }

    public static Cgroup v2(Path directory) {
        return new Cgroup(Map.of(), directory);
    }

    public boolean isV2() {
        return unified != null;
    }

    /** The cgroup beneath this one with a directory's name, or at a relative path. */
    public Cgroup child(String name) {
        if (unified != null) {
            return v2(unified.resolve(name));
        }
        Map<String, Path> children = new HashMap<>();
        byController.forEach((controller, directory) -> children.put(controller, directory.resolve(name)));
        return v1(children);
    }

    /** Where a controller's files are; null on v1 if this cgroup is not in that controller's hierarchy. */
    public @Nullable Path directory(String controller) {
        return unified != null ? unified : byController.get(controller);
    }

    /** Each directory once, the one that tells most of a job first. */
    public List<Path> directories() {
        if (unified != null) {
            return List.of(unified);
        }
        return Stream.concat(PREFERRED_CONTROLLERS.stream(), byController.keySet().stream())
                .filter(byController::containsKey)
                .map(byController::get)
                .distinct()
                .toList();
    }

    public boolean exists() {
        return firstExisting() != null;
    }

    /** The names of the cgroups directly beneath, in any hierarchy. */
    public List<String> children() {
        return directories().stream()
                .flatMap(directory -> CgroupTree.children(directory, CgroupTree.MAX_CGROUPS).stream())
                .map(child -> String.valueOf(child.getFileName()))
                .distinct()
                .toList();
    }

    /** The processes here and beneath: at most 65,536, from at most 2,048 cgroups and 16 levels. */
    public int[] pids() {
        Path top = firstExisting();
        return CgroupTree.pids(top == null ? List.of() : CgroupTree.walk(top));
    }

    /** The processes in this cgroup itself. */
    public int[] ownPids() {
        Path top = firstExisting();
        return CgroupTree.pids(top == null ? List.of() : List.of(top));
    }

    /** The soft limit, since Slurm can set the hard one above the request; else the hard limit; null with neither. */
    public @Nullable Long requestBytes() {
        Long soft = softLimitBytes();
        Long hard = limitBytes();
        return soft == null || (hard != null && hard < soft) ? hard : soft;
    }

    public @Nullable Long softLimitBytes() {
        return limit(isV2() ? "memory.high" : "memory.soft_limit_in_bytes");
    }

    /** This cgroup's own hard limit; null if it has none. */
    public @Nullable Long limitBytes() {
        return limit(isV2() ? "memory.max" : "memory.limit_in_bytes");
    }

    /** The least limit at which the kernel takes memory back from it, its own or an ancestor's; null with none. */
    public @Nullable Long enforcedLimitBytes() {
        if (unified == null) {
            return file("memory", "memory.stat").number("hierarchical_memory_limit");
        }
        Path parent = unified.getParent();
        Long above = parent != null && Files.exists(parent.resolve("memory.max"))
                ? v2(parent).enforcedLimitBytes()
                : null;
        Long own = requestBytes();
        return own == null || (above != null && above < own) ? above : own;
    }

    /** The CPUs that its processes may run on; null without the controller, or before any are given. */
    public @Nullable BitSet cpuset() {
        for (String name : List.of(isV2() ? "cpuset.cpus.effective" : "cpuset.effective_cpus", "cpuset.cpus")) {
            String list = file("cpuset", name).text();
            if (!list.isBlank()) {
                try {
                    return CpuList.parse(list);
                } catch (IllegalArgumentException notAList) {
                    return null;
                }
            }
        }
        return null;
    }

    public @Nullable Long cpuNanos() {
        return isV2()
                ? times(file("cpu", "cpu.stat").number("usage_usec"), NANOS_PER_MICRO)
                : file("cpuacct", "cpuacct.usage").number();
    }

    /** The kernel's high-water mark, page cache included. v2 has it from Linux 5.19. */
    public @Nullable Long peakBytes() {
        return file("memory", peakFile()).number();
    }

    public String peakFile() {
        return isV2() ? "memory.peak" : "memory.max_usage_in_bytes";
    }

    @Nullable
    public Long systemNanos() {
        return isV2()
                ? times(file("cpu", "cpu.stat").number("system_usec"), NANOS_PER_MICRO)
                : times(file("cpuacct", "cpuacct.stat").number("system"), NANOS_PER_TICK);
    }

    /** Tells a controller's directory from a later one of the same name; null if there is none now. */
    public @Nullable Object identity(String controller) {
        Path directory = directory(controller);
        try {
            return directory == null
                    ? null
                    : Files.readAttributes(directory, BasicFileAttributes.class).fileKey();
        } catch (IOException gone) {
            return null;
        }
    }

    public KernelFile file(String controller, String name) {
        return KernelFile.read(directory(controller), name);
    }

    private @Nullable Long limit(String name) {
        Long bytes = file("memory", name).number();
        return bytes == null || bytes == 0 ? null : bytes;
    }

    private @Nullable Path firstExisting() {
        return directories().stream().filter(Files::isDirectory).findFirst().orElse(null);
    }

    private static @Nullable Long times(@Nullable Long count, long unit) {
        return count == null || count > Long.MAX_VALUE / unit ? null : count * unit;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Cgroup that
                && byController.equals(that.byController)
                && Objects.equals(unified, that.unified);
    }

    @Override
    public int hashCode() {
        return Objects.hash(byController, unified);
    }

    @Override
    public String toString() {
        List<Path> directories = directories();
        return directories.isEmpty() ? "no cgroup" : directories.get(0).toString();
    }
}
