package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.scheduler.SlurmConf;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.store.local.DiskFiles;
import org.jspecify.annotations.Nullable;

/** The Slurm settings that decide which cgroups a job has, and so what can be known of it. */
final class SlurmChecks {
    private SlurmChecks() {}

    /** {@code layouts} are the agent's, as its config gives them. */
    static List<Finding> run(@Nullable Path named, Path socket, List<Layout> layouts, BooleanSupplier severalPrologs) {
        Path file = named != null ? named : SlurmdQueries.configFile();
        if (file == null) {
            return List.of(Finding.ok("Slurm", "not checked: no slurm.conf found; --slurm-conf names one"));
        }
        try {
            SlurmConf slurm = SlurmConf.read(file);
            Path cgroupFile = file.resolveSibling("cgroup.conf");
            SlurmConf cgroup =
                    Files.exists(cgroupFile) ? SlurmConf.read(cgroupFile) : SlurmConf.parse("", path -> List.of());
            List<Finding> findings = new ArrayList<>(List.of(tracking(slurm, cgroup, file, layouts)));
            if (findings.get(0).status() != Finding.Status.FAILED) {
                findings.add(memory(slurm, cgroup));
                findings.add(cpus(slurm, cgroup));
            }
            findings.addAll(new HookChecks(slurm, file, socket, severalPrologs).run());
            return findings;
        } catch (IOException | InvalidPathException e) {
            return List.of(Finding.failed(
                    "Slurm",
                    "cannot read " + file + " or a file that it names: " + DiskFiles.cause(e),
                    "name the file that slurmd uses with --slurm-conf or SLURM_CONF"));
        }
    }

    private static Finding tracking(SlurmConf slurm, SlurmConf cgroup, Path file, List<Layout> layouts) {
        String check = "Slurm jobs";
        if (cgroup.mentions("CgroupPlugin", "disabled")) {
            return Finding.failed(
                    check,
                    "cgroups are disabled, so no job can be found",
                    "set CgroupPlugin=autodetect in cgroup.conf");
        }
        String slice = cgroup.get("CgroupSlice");
        if (!slice.isEmpty() && !slice.equals("system.slice") && !findsJobsIn(slice, layouts)) {
            String paths = Stream.of("slurmstepd.scope", "{node}_slurmstepd.scope")
                    .flatMap(scope -> Stream.of(scope + "/job_{job}", scope + "/{sluid}"))
                    .map(path -> ", \"slurm:" + slice + "/" + path + "\"")
                    .collect(Collectors.joining());
            return Finding.failed(
                    check,
                    "on cgroup v2 jobs are in " + slice + ", where the agent does not look",
                    "put this in the agent's config, and restart it:\nlayouts = [\"slurm\"" + paths + "]");
        }
        String remedy = "set ProctrackType=proctrack/cgroup in " + file;
        // Unset, it is proctrack/cgroup.
        if (slurm.get("ProctrackType").isEmpty() || slurm.mentions("ProctrackType", "cgroup")) {
            return Finding.ok(check, file + " puts each job in a cgroup");
        }
        String setting = "ProctrackType is " + slurm.get("ProctrackType");
        return slurm.mentions("TaskPlugin", "cgroup") || slurm.mentions("JobAcctGatherType", "cgroup")
                ? Finding.warning(check, setting + ", so a job has a cgroup only if another plugin makes one", remedy)
                : Finding.failed(check, setting + " and no plugin makes cgroups, so no job can be found", remedy);
    }

    /** Builds of Slurm that allow several slurmds on a host, as Debian's, put the node's name in the scope's. */
    private static boolean findsJobsIn(String slice, List<Layout> layouts) {
        return Stream.of("slurmstepd.scope", "n1_slurmstepd.scope")
                .flatMap(scope -> Stream.of(List.of(slice, scope, "job_1"), List.of(slice, scope, "sB35MB161GKF00")))
                .allMatch(path -> layouts.stream().anyMatch(layout -> layout.fits(path)));
    }

    private static Finding memory(SlurmConf slurm, SlurmConf cgroup) {
        String check = "Slurm memory";
        String remedy = "add task/cgroup to TaskPlugin, and set ConstrainRAMSpace=yes in cgroup.conf";
        if (slurm.mentions("TaskPlugin", "cgroup")
                && (cgroup.isOn("ConstrainRAMSpace") || cgroup.isOn("ConstrainSwapSpace"))) {
            String select = "SelectTypeParameters";
            return slurm.get(select).isEmpty() || slurm.mentions(select, "memory")
                    ? Finding.ok(check, "each job's cgroup holds its request and its peak")
                    : Finding.warning(
                            check,
                            "memory is not scheduled, so from Slurm 23.02 jobs have no limit and may have no memory cgroup",
                            "add memory to " + select + ", as in CR_Core_Memory; or, to limit nothing, set"
                                    + " JobAcctGatherType=jobacct_gather/cgroup");
        }
        return slurm.mentions("JobAcctGatherType", "cgroup")
                ? Finding.warning(
                        check, "memory is not constrained, so the request is read from the job's environment", remedy)
                : Finding.warning(
                        check,
                        "jobs may have no memory cgroup, and then peaks come from the processes alone",
                        remedy + "; or, to limit nothing, set JobAcctGatherType=jobacct_gather/cgroup");
    }

    private static Finding cpus(SlurmConf slurm, SlurmConf cgroup) {
        String check = "Slurm CPUs";
        return slurm.mentions("TaskPlugin", "cgroup") && cgroup.isOn("ConstrainCores")
                ? Finding.ok(check, "each job has a cpuset")
                : Finding.warning(
                        check,
                        "jobs have no cpuset of their own, so a lost record marks every job on the node incomplete",
                        "add task/cgroup to TaskPlugin, and set ConstrainCores=yes in cgroup.conf");
    }
}
