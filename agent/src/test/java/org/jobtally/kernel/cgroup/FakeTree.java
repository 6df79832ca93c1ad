package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Control files as plain files, in a temporary directory. */
public record FakeTree(Path root) {

    public FakeTree with(String file, String content) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), content + "\n");
        return this;
    }

    public Cgroup v1() {
        return Cgroup.v1(Map.of("memory", root, "cpuacct", root, "cpuset", root));
    }

    public Cgroup v2() {
        return Cgroup.v2(root);
    }
}
