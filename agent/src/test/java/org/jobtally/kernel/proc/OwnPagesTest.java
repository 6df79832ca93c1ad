package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import org.junit.jupiter.api.Test;

class OwnPagesTest {
    private static final String JVM = "/jdk/lib/server/libjvm.so";

    @Test
    void onlyWhatTheRuntimesFilesHoldTooIsGivenBack() throws IOException {
        String smaps = mapping("1000-2000 r-xp", JVM, 0, 0)
                + mapping("2000-3000 r--p", JVM, 40, 0)
                + mapping("3000-4000 r--p", JVM, 0, 4)
                + mapping("4000-5000 rw-p", JVM, 0, 0)
                + mapping("5000-6000 r--p", "", 0, 0)
                + mapping("6000-7000 r-xp", "/lib/libnss_sss.so.2", 0, 0)
                + mapping("7000-8000 r-xp", JVM + " (deleted)", 0, 0)
                + mapping("8000-a000 r--s", "/jdk/lib/modules", 0, 0);

        assertThat(OwnPages.unchanging(new BufferedReader(new StringReader(smaps)), "/jdk"))
                .containsExactly(new OwnPages.Range(0x1000, 0x2000), new OwnPages.Range(0x8000, 0xa000));
    }

    private static String mapping(String place, String file, int anonymousKib, int swapKib) {
        return "%s 00000000 fe:00 12   %s\nRss:   64 kB\nAnonymous:   %d kB\nSwap:   %d kB\nVmFlags: rd mr\n"
                .formatted(place, file, anonymousKib, swapKib);
    }
}
