package org.jobtally.kernel.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.stream.Stream;

class CgroupFuzzTest {

    @FuzzTest(maxDuration = "3s")
    void anyTextGivesSaneValuesOrNone(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        KernelFile file = new KernelFile(text);
        assertThat(Stream.of(file.number(), file.number("anon"))).allMatch(value -> value == null || value >= 0);

        Path top = Path.of("/sys/fs/cgroup/memory");
        Membership membership = Membership.parse(text);
        Path directory =
                MountTable.parse(text).directory(top, membership.v1Paths().getOrDefault("memory", membership.v2Path()));
        assertThat(directory == null || directory.normalize().startsWith(top)).isTrue();
    }
}
