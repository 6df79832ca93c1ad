package org.jobtally.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A node's GPUs, behind the stand-in for NVML that {@code nvml.c} describes. */
public final class FakeGpus {
    public static final double IDLE_WATTS = 60;
    public static final double WATTS_A_PERCENT = 3.4;

    private static Path built;

    private final Path directory;

    /** Its files go in that directory, for every user. */
    public FakeGpus(Path directory, Object... minors) throws IOException {
        this.directory = directory;
        Shell.run("cp", "-p", build().resolve("nvml"), build().resolve("libnvidia-ml.so.1"), directory)
                .ok();
        run(Stream.concat(Stream.of("init"), Stream.of(minors)).toArray());
        Files.setPosixFilePermissions(directory.resolve("gpus"), PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** What makes a process see them. */
    public Map<String, String> environment() {
        return Map.of(
                "LD_LIBRARY_PATH",
                directory.toString(),
                "FAKE_GPUS",
                directory.resolve("gpus").toString());
    }

    public void set(int gpu, String fault, int value) {
        run("set", gpu, fault, value);
    }

    /** A line of shell in which a command of that name holds a GPU; with 0 seconds, until its stdin ends. */
    public String hold(String command, int gpu, int mebibytes, int percent, double seconds) throws IOException {
        Path program = directory.resolve(command);
        if (!Files.exists(program)) {
            Shell.run("cp", "-p", directory.resolve("nvml"), program).ok();
        }
        return "env FAKE_GPUS=%s/gpus %s hold %d %d %d %s"
                .formatted(directory, program, gpu, mebibytes, percent, seconds);
    }

    /** The processes that read GPUs for that one. */
    public static List<ProcessHandle> helpersOf(long pid) {
        return ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::children)
                .filter(child -> Shell.run("grep", "-q", "GpuHelper", "/proc/" + child.pid() + "/cmdline")
                                .status()
                        == 0)
                .toList();
    }

    private void run(Object... arguments) {
        ProcessBuilder builder =
                new ProcessBuilder(Stream.concat(Stream.of(directory.resolve("nvml")), Stream.of(arguments))
                        .map(String::valueOf)
                        .toList());
        builder.environment().putAll(environment());
        Shell.run(builder, Shell.TIMEOUT).ok();
    }

    private static synchronized Path build() {
        if (built == null) {
            Needs.programs("cc", "micromamba");
            Path target = Checkout.ROOT.resolve("agent/target/nvml");
            Shell.run(Checkout.LAB.resolve("build-nvml"), target).ok();
            built = target;
        }
        return built;
    }
}
