package org.jobtally.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogTest {
    @TempDir
    Path directory;

    static final class Program {
        public static void main(String[] arguments) {
            Log.info("started");
            for (int i = 0; i < 3; i++) {
                Log.warn("slow");
                Log.guarded("a timer", () -> {
                            throw new IllegalStateException("broken\n<0>forged");
                        })
                        .run();
            }
            Log.ifFails("a future", CompletableFuture.failedFuture(new StackOverflowError()));
            Log.flush();
        }
    }

    @Test
    void theJournalGetsPrioritiesStackTracesAndCounts() throws Exception {
        List<String> lines = log(true);

        assertThat(lines)
                .startsWith(
                        "<6>jobtally: started",
                        "<4>jobtally: warning: slow",
                        "<3>jobtally: error: a timer failed: java.lang.IllegalStateException: broken\\x0a<0>forged")
                .containsOnlyOnce(
                        "<4>jobtally: warning: slow",
                        "<4>jobtally: warning: slow (2 more times)",
                        "<3>jobtally: error: a timer failed (2 more times)",
                        "<3>jobtally: error: a future failed: java.lang.StackOverflowError")
                .anyMatch(line -> line.startsWith("<3>    at org.jobtally.support.LogTest$Program"))
                .allMatch(line -> line.matches("<[346]>(jobtally: |    ).*"));
    }

    @Test
    void anInheritedJournalVariableAddsNoPriorities() throws Exception {
        assertThat(log(false)).startsWith("jobtally: started", "jobtally: warning: slow");
    }

    private List<String> log(boolean isJournal) throws Exception {
        Path stderr = Files.createFile(directory.resolve("stderr"));
        Path journal = isJournal ? stderr : directory;
        ProcessBuilder program = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Program.class.getName())
                .redirectError(stderr.toFile());
        program.environment()
                .put(
                        "JOURNAL_STREAM",
                        Files.getAttribute(journal, "unix:dev") + ":" + Files.getAttribute(journal, "unix:ino"));
        assertThat(program.start().waitFor()).isZero();
        return Files.readAllLines(stderr);
    }
}
