package org.jobtally.kernel.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupMountsTest {
    private Path root;

    @BeforeEach
    void resolveRoot(@TempDir Path directory) throws IOException {
        root = directory.toRealPath();
    }

    @Test
    void controllersMountedTogetherShareADirectory() throws IOException {
        Path both = Files.createDirectory(root.resolve("cpu,cpuacct"));
        Files.createSymbolicLink(root.resolve("cpuacct"), both);
        Files.createDirectory(root.resolve("memory"));
        new FakeTree(root).with("unified/cgroup.controllers", "");

        CgroupMounts mounts = CgroupMounts.under(root);

        assertThat(mounts.isV2()).isFalse();
        assertThat(mounts.cgroupOf(Membership.parse("4:memory:/slurm/a:b\n2:cpu,cpuacct:/\n0::/init.scope\n")))
                .isEqualTo(Cgroup.v1(Map.of("memory", root.resolve("memory/slurm/a:b"), "cpuacct", both)));
    }

    @Test
    void aRootInsideAHierarchyHoldsOnlyWhatIsBeneathIt() throws IOException {
        Path node = Files.createDirectories(root.resolve("the mount/n1"));
        Files.createDirectory(root.resolve("lab"));
        Files.createSymbolicLink(root.resolve("lab/memory"), node);
        MountTable table = MountTable.parse(
                "40 36 0:36 /docker/abc " + root + "/the\\040mount rw shared:9 - cgroup cgroup rw,memory\n");

        CgroupMounts mounts = CgroupMounts.under(root.resolve("lab"), table);

        assertThat(mounts.cgroupOf(Membership.parse("4:memory:/docker/abc/n1/job_1")))
                .isEqualTo(Cgroup.v1(Map.of("memory", node.resolve("job_1"))));
        for (String outside : List.of("/docker/abc/n2", "/docker", "/../docker/abc/n1")) {
            assertThat(mounts.cgroupOf(Membership.parse("4:memory:" + outside))).isNull();
        }
    }

    @Test
    void v2IsOneHierarchy() throws IOException {
        new FakeTree(root).with("cgroup.controllers", "cpu memory");

        assertThat(CgroupMounts.under(root).cgroupOf(Membership.parse("0::/system.slice/job_1\n")))
                .isEqualTo(Cgroup.v2(root.resolve("system.slice/job_1")));
    }

    @Test
    void aMissingRootIsEmpty() {
        assertThat(CgroupMounts.under(root.resolve("missing")).isEmpty()).isTrue();
    }
}
