package org.jobtally.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.ByteArrayInputStream;
import java.io.IOException;

class ReplyStreamFuzzTest {
    @FuzzTest(maxDuration = "3s")
    void anyReplyIsReadOrRefused(byte[] reply) {
        try (ReplyStream body = new ReplyStream(new ByteArrayInputStream(reply))) {
            assertThat(body.readAllBytes().length).isLessThan(reply.length);
        } catch (IOException e) {
            assertThat(e.getMessage()).contains("agent's");
        }
    }
}
