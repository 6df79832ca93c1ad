package org.jobtally.collect.naming;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jobtally.kernel.Mount;

class MountDevicesFuzzTest {
    @FuzzTest(maxDuration = "3s")
    void noEarlierLineHidesTheMountOfTheFileItself(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        Path shell = Path.of("/bin/sh");

        assertThat(new MountDevices(Mount.parseAll(text)).deviceOf(shell) == null || text.contains(":"))
                .isTrue();
        assertThat(new MountDevices(Mount.parseAll(text + "\n9 1 8:1 /sh /bin/sh rw\n")).deviceOf(shell))
                .isEqualTo(0x801);
    }
}
