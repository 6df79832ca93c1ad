package org.jobtally.scheduler;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.GpuNumbering;
import org.jspecify.annotations.Nullable;

/**
 * The node's running slurmd, which says where Slurm's files and commands are. Every method but {@link #isRunning} can hang.
 *
 * @param commands the directory of scontrol and squeue
 * @param conf its slurm.conf, if that is not where Slurm's commands look by themselves
 * @param node the name that it was started under, if any
 */
record Slurmd(
        int pid,
        Path commands,
        @Nullable String conf,
        @Nullable String node) {
    private static final String NAME = "slurmd";
    private static final List<String> USUAL_CONFS =
            List.of("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/etc/slurm-llnl/slurm.conf");

    /** A host can run several: this node's is within the watched cgroups, and was given no other node's name. */
    static Optional<Slurmd> find(CgroupMounts mounts, Optional<String> node) {
        return Stream.of(Objects.requireNonNullElse(new File("/proc").list(), new String[0]))
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Integer::valueOf)
                .filter(pid -> ProcFiles.SYSTEM.name(pid).startsWith(NAME) && mounts.cgroupOf(pid) != null)
                .map(Slurmd::read)
                .flatMap(Optional::stream)
                .filter(found -> found.node == null || node.orElse(found.node).equals(found.node))
                .findFirst();
    }

    /** The first that can be read of that file and the usual ones. */
    static Optional<SlurmConf> readConf(@Nullable String file) {
        for (String path :
                Stream.concat(Stream.ofNullable(file), USUAL_CONFS.stream()).toList()) {
            try {
                return Optional.of(SlurmConf.read(Path.of(path)));
            } catch (IOException absent) {
                // The next may be there.
            }
        }
        return Optional.empty();
    }

    boolean isRunning() {
        return ProcFiles.SYSTEM.name(pid).startsWith(NAME) && isRoots(pid);
    }

    GpuNumbering gpuNumbering(String host) {
        return besideConf("gres.conf")
                .map(file -> GresConf.read(file, Objects.requireNonNullElse(node, host)))
                .orElse(GpuNumbering.UNKNOWN);
    }

    /** The path of another of Slurm's files, which lie beside slurm.conf. */
    Optional<Path> besideConf(String name) {
        return Stream.concat(Stream.ofNullable(conf), USUAL_CONFS.stream())
                .map(Path::of)
                .filter(Files::exists)
                .findFirst()
                .map(file -> file.resolveSibling(name));
    }

    /** Where each step daemon has a socket while it runs. */
    Path spool(SlurmConf settings, String host) {
        String given = settings.get("SlurmdSpoolDir");
        return Path.of((given.isEmpty() ? "/var/spool/slurmd" : given)
                .replace("%n", Objects.requireNonNullElse(node, host))
                .replace("%h", host));
    }

    /** One of Slurm's commands, set to reach the controller as this daemon does. */
    ProcessBuilder command(String name, String... arguments) throws IOException {
        List<String> words = new ArrayList<>();
        Path network = Path.of("/proc/" + pid + "/ns/net");
        if (!Files.readSymbolicLink(network).equals(Files.readSymbolicLink(Path.of("/proc/self/ns/net")))) {
            words.addAll(List.of("nsenter", "--net=" + network));
        }
        words.add(commands.resolve(name).toString());
        words.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(words).redirectErrorStream(true);
        builder.environment().clear();
        if (conf != null) {
            builder.environment().put("SLURM_CONF", conf);
        }
        return builder;
    }

    /** Anyone can give a process that name, and through sudo root's uid too, but not the program as well. */
    private static Optional<Slurmd> read(int pid) {
        if (!isRoots(pid)) {
            return Optional.empty();
        }
        try {
            Path program = Files.readSymbolicLink(Path.of("/proc/" + pid + "/exe"));
            // Asked again, since it may have dropped root and started a user's program in between.
            if (!String.valueOf(program.getFileName()).startsWith(NAME) || !isRoots(pid)) {
                return Optional.empty();
            }
            List<String> arguments = ProcFiles.SYSTEM.arguments(pid);
            String conf = option(arguments, "-f")
                    .orElse(ProcFiles.SYSTEM.environment(pid).get("SLURM_CONF"));
            return Optional.of(new Slurmd(
                    pid,
                    program.resolveSibling("../bin").normalize(),
                    conf,
                    option(arguments, "-N").orElse(null)));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    private static boolean isRoots(int pid) {
        ProcessStatus status = ProcFiles.SYSTEM.status(pid);
        return status != null && status.uid() == 0;
    }

    private static Optional<String> option(List<String> arguments, String flag) {
        int at = arguments.indexOf(flag);
        return at < 0 ? Optional.empty() : arguments.stream().skip(at + 1L).findFirst();
    }
}
