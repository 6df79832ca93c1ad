package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

class RawTextFuzzTest {
    @FuzzTest(maxDuration = "3s")
    void splittingKeepsEveryByte(byte[] bytes) {
        byte[] list = Arrays.copyOf(bytes, bytes.length + 1);
        ByteArrayOutputStream joined = new ByteArrayOutputStream();

        for (RawText entry : RawText.split(list)) {
            assertThat(entry.latin1()).doesNotContain("\0");
            joined.writeBytes(entry.bytes());
            joined.write(0);
        }

        assertThat(joined.toByteArray()).isEqualTo(list);
    }
}
