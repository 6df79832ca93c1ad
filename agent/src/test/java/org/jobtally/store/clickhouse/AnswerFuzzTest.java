package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

class AnswerFuzzTest {
    /** One input serves as a server's answer, good or bad, and as a user's text in a query. */
    @FuzzTest(maxDuration = "3s")
    void anyBytes(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        assertThat(ServerError.of("ClickHouse", 500, text).getMessage()).doesNotContainPattern("\\p{Cntrl}");
        assertThat(Sql.text(text).replaceAll("\\\\x\\p{XDigit}{2}", "")).matches("'[A-Za-z0-9]*'");

        ResultRow row = ResultRow.parse(bytes);
        try {
            if (row != null) {
                row.optionalText("text");
                row.optionalLong("integer");
                row.real("real");
            }
        } catch (IOException e) {
            assertThat(e).hasMessageContaining("no usable column");
        }
    }
}
