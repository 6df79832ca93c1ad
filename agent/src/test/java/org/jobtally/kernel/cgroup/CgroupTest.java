package org.jobtally.kernel.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CgroupTest {
    private static final String V1_NO_LIMIT = "9223372036854771712";

    @TempDir
    Path root;

    private FakeTree tree;

    @BeforeEach
    void makeTree() {
        tree = new FakeTree(root);
    }

    @ParameterizedTest
    @CsvSource({
        "1000, 1100, 1000",
        "none, 1100, 1100",
        "1000, none, 1000",
        "1000, 900, 900",
        "0, 1100, 1100",
        "none, none,"
    })
    void theRequestIsTheLowerLimitThatIsSet(String soft, String hard, Long request) throws IOException {
        tree.with("memory.soft_limit_in_bytes", soft.replace("none", V1_NO_LIMIT))
                .with("memory.limit_in_bytes", hard.replace("none", V1_NO_LIMIT))
                .with("memory.high", soft.replace("none", "max"))
                .with("memory.max", hard.replace("none", "max"));

        assertThat(tree.v1().requestBytes()).isEqualTo(request);
        assertThat(tree.v2().requestBytes()).isEqualTo(request);
    }

    private static List<Long> counters(Cgroup cgroup) {
        return Arrays.asList(cgroup.cpuNanos(), cgroup.peakBytes(), new OomKills(cgroup).count());
    }

    @Test
    void aCgroupThatHasGoneIsUnknownAndEmpty() {
        for (Cgroup gone : List.of(tree.v1().child("gone"), tree.v2().child("gone"), Cgroup.v1(Map.of()))) {
            assertThat(gone.exists()).isFalse();
            assertThat(counters(gone)).containsOnlyNulls();
            assertThat(gone.requestBytes()).isNull();
            assertThat(gone.cpuset()).isNull();
            assertThat(gone.pids()).isEmpty();
            assertThat(gone.children()).isEmpty();
        }
    }

    @Test
    void v1AddsUpTheKillsOfItsLeaves() throws IOException {
        String control = "oom_kill_disable 0\nunder_oom 0\noom_kill ";
        tree.with("cpuacct.usage", "5473000")
                .with("memory.max_usage_in_bytes", "4096")
                .with("memory.oom_control", control + 0)
                .with("step_0/task_0/memory.oom_control", control + 1)
                .with("step_0/task.1/memory.oom_control", control + 2);

        assertThat(counters(tree.v1())).containsExactly(5_473_000L, 4096L, 3L);
    }

    @Test
    void v2AddsUpTheKillsOfItsLeavesOnlyWhereEventsAreLocal() throws IOException {
        tree.with("memory.events", "oom 1\noom_kill 2").with("step_0/user/memory.events", "oom 0\noom_kill 1");

        assertThat(new OomKills(tree.v2(), true).count()).isEqualTo(3);
        assertThat(new OomKills(tree.v2(), false).count()).isEqualTo(2);
    }

    @Test
    void v2BeforeLinux519HasNoPeak() throws IOException {
        tree.with("cpu.stat", "usage_usec 5473\nuser_usec 4000\nsystem_usec 1473")
                .with("memory.events", "low 0\nhigh 0\nmax 7\noom 4\noom_kill 2\noom_group_kill 9");

        assertThat(counters(tree.v2())).containsExactly(5_473_000L, null, 2L);
    }

    @Test
    void theCpusetIsTheEffectiveOneAndUnknownWhileEmpty() throws IOException {
        assertThat(tree.with("cpuset.cpus", "").v1().cpuset()).isNull();
        assertThat(tree.with("cpuset.cpus", "0-3").v1().cpuset()).hasToString("{0, 1, 2, 3}");
        assertThat(tree.with("cpuset.effective_cpus", "0,2").v1().cpuset()).hasToString("{0, 2}");
        assertThat(tree.with("cpuset.cpus.effective", "3").v2().cpuset()).hasToString("{3}");
    }

    @Test
    void pidsComeFromEveryLevelDownToTheBound() throws IOException {
        tree.with("cgroup.procs", "7\n0\n8")
                .with("a/".repeat(CgroupTree.MAX_DEPTH) + "cgroup.procs", "9")
                .with("a/".repeat(CgroupTree.MAX_DEPTH + 1) + "cgroup.procs", "10");

        assertThat(tree.v2().pids()).containsExactly(7, 8, 9);
        assertThat(tree.v2().ownPids()).containsExactly(7, 8);
    }

    @Test
    void aFloodOfNestedCgroupsHidesOnlyWhatIsDeeper() throws IOException {
        for (int i = 0; i < CgroupTree.MAX_CGROUPS + 10; i++) {
            Files.createDirectories(root.resolve("step_0/task_0/flood_" + i));
        }
        tree.with("step_1/task_0/cgroup.procs", "42");

        assertThat(CgroupTree.walk(root)).hasSize(CgroupTree.MAX_CGROUPS);
        assertThat(tree.v2().pids()).containsExactly(42);
    }
}
