package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.jobtally.scheduler.NodeAgent.processes;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.store.local.RecordFile;
import org.jobtally.testing.BootsGuests;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Guest;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real Slurm on cgroup v2 and an older kernel, in one boot of the guest. */
@BootsGuests
class SlurmOnCgroupV2IT {
    @Test
    void everyKindOfJobHasARightRecord(@TempDir Path out) throws Exception {
        Needs.programs("slurmctld", "slurmd", "munged");
        Shell.Result guest = Guest.run(
                out, "exec bash " + Checkout.LAB.resolve("slurm-v2-jobs") + " " + Checkout.program("workload"));
        Map<String, List<NodeRecord>> jobs = byName(out.resolve("state"));
        assertThat(guest.status()).as(guest.out()).isZero();
        // The guest has no network card, of which Netty would warn.
        assertThat(guest.out()).doesNotContain("io.netty");
        assertThat(jobs)
                .as(guest.out())
                .containsOnlyKeys("batch", "steps", "array", "cancel", "requeue", "oom", "spike");

        assertThat(jobs.values().stream().flatMap(List::stream)).allSatisfy(job -> {
            assertThat(job.uid()).isEqualTo(SlurmLab.USER);
            assertThat(job.cluster()).isEqualTo("lab");
            assertThat(job.cpu().allocated()).isEqualTo(1);
            assertThat(job.memory().requestedBytes()).isEqualTo(100 * MIB);
        });
        assertThat(jobs.get("batch")).singleElement().satisfies(job -> {
            assertThat(job.outcome()).isEqualTo(Outcome.COMPLETED);
            assertThat(job.incompleteReasons()).isEmpty();
            Map<String, Long> counted = processes(job);
            if (hadSlowHook(job)) {
                counted.remove("curl");
            } else {
                assertThat(job.memory().peakFinal()).isTrue();
            }
            assertThat(counted).isEqualTo(Map.of("bash", 1L, "workload", 1L));
            assertThat(job.memory().peakBytes()).isBetween(30 * MIB, 70 * MIB);
            assertThat(out.resolve("work/batch.out")).content().contains("completed", "workload");
        });
        assertThat(jobs.get("steps")).singleElement().satisfies(job -> {
            assertThat(job.steps())
                    .extracting(StepUse::step, StepUse::isFinal)
                    .containsExactly(tuple("batch", true), tuple("0", true), tuple("1", true));
            assertThat(job.exitCode()).isEqualTo(3);
        });
        assertThat(jobs.get("array"))
                .extracting(job -> job.details().arrayTaskId())
                .containsExactlyInAnyOrder("1", "2");
        assertThat(jobs.get("cancel")).extracting(NodeRecord::outcome).containsExactly(Outcome.CANCELLED);
        assertThat(jobs.get("requeue"))
                .extracting(NodeRecord::attempt, NodeRecord::outcome)
                .containsExactlyInAnyOrder(tuple(0, Outcome.KILLED), tuple(1, Outcome.COMPLETED));
        assertThat(jobs.get("oom")).extracting(NodeRecord::outcome).containsExactly(Outcome.OUT_OF_MEMORY);
        assertThat(jobs.get("spike"))
                .hasSize(4)
                .allSatisfy(job -> assertThat(job.memory().peakBytes()).isGreaterThanOrEqualTo(40 * MIB));
        System.out.println("On cgroup v2 the peak was final in "
                + Objects.requireNonNull(jobs.get("spike")).stream()
                        .filter(job -> job.memory().peakFinal())
                        .count()
                + " of 4 jobs without hooks.");
    }

    /** A hook counts as the user's from 1 s of CPU time. Emulated, curl takes 0.4 s, and more on a busy machine. */
    private static boolean hadSlowHook(NodeRecord job) {
        return job.commands().stream()
                .anyMatch(use -> use.command().equals("curl") && use.cpuSeconds() >= use.processes());
    }

    private static Map<String, List<NodeRecord>> byName(Path stateDir) throws IOException {
        Map<String, List<NodeRecord>> jobs = new HashMap<>();
        if (!Files.isDirectory(stateDir)) {
            return jobs;
        }
        try (Stream<Path> files = Files.walk(stateDir.resolve("jobs"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".json")).toList()) {
                NodeRecord job = RecordFile.read(file);
                jobs.computeIfAbsent(String.valueOf(job.details().name()), unused -> new ArrayList<>())
                        .add(job);
            }
        }
        return jobs;
    }
}
