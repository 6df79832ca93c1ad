package org.jobtally.scheduler.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.jobtally.support.SafeText;

class DiscoverFuzzTest {
    /** The first line is a layout, and the rest a directory's name. */
    @FuzzTest(maxDuration = "3s")
    void layout(byte[] bytes) {
        String[] lines = new String(bytes, StandardCharsets.UTF_8).split("\n", 2);
        List<Layout> layouts;
        try {
            layouts = Layout.parse(List.of(lines[0]));
        } catch (IllegalArgumentException refused) {
            assertThat(refused.getMessage()).contains(" ").doesNotContain("\n");
            return;
        }
        for (Layout layout : layouts) {
            Map<String, String> fields =
                    layout.match(layout.depth() - 1, SafeText.truncate(lines[lines.length - 1], 64));
            if (fields != null) {
                assertThat(JobPlace.of(layout, "", fields).name()).doesNotContain("/", "\n");
            }
        }
    }

    @FuzzTest(maxDuration = "3s")
    void inotifyEvents(byte[] bytes) {
        List<InotifyEvent> events = InotifyEvent.decode(bytes, bytes.length);

        assertThat(events.isEmpty()).isEqualTo(bytes.length == 0);
        assertThat(events).allSatisfy(event -> assertThat(event.name()).doesNotContain("\0"));
    }
}
