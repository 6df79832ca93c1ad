package org.jobtally.report.tasks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jobtally.collect.LiveProcess;
import org.jobtally.collect.LiveTasks;
import org.jobtally.model.TaskRow;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Checkout;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TaskFormatTest {
    private static final Instant NOW = Instant.parse("2026-01-05T09:00:00.250Z");
    private static final String ODD_NAME = "a|\"b\\\n\033[2J, =";

    static List<TaskRow> rows() {
        return TaskRows.of(
                "4211",
                "n1",
                new LiveTasks(
                        List.of(
                                process(30, 9, "10", 0, ODD_NAME, 7),
                                process(22, 9, "2", 1, "python", 200),
                                process(21, 9, "2", 0, "python", 100),
                                process(5, 10, "batch", 0, "srun", 8),
                                process(10, 9, "batch", 0, "bash", 4),
                                process(40, 1, "extern", null, "sshd", 2),
                                process(50, 1, null, null, "stray", 1)),
                        List.of(
                                new LiveTasks.Load("2", 0, 1.5),
                                new LiveTasks.Load("2", 1, 0.25),
                                new LiveTasks.Load("ended", 0, 0.5)),
                        ODD_NAME,
                        Sizes.GIB,
                        Map.of("2", 400 * Sizes.MIB)),
                NOW);
    }

    static String written(TaskFormat format, List<TaskRow> rows, Instant now) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        format.write(rows, now, out);
        return out.toString(StandardCharsets.UTF_8);
    }

    private static LiveProcess process(
            int pid, int ppid, @Nullable String step, @Nullable Integer task, String command, long mebibytes) {
        long bytes = mebibytes * Sizes.MIB;
        return new LiveProcess(
                pid,
                ppid,
                step,
                task,
                command,
                command.equals("python") ? "train.py" : null,
                bytes,
                bytes,
                3 * bytes,
                2 * bytes,
                1_500_000_000,
                null);
    }

    @Test
    void sumsByTaskStepAndNode() {
        assertThat(rows())
                .extracting(
                        TaskRow::level,
                        TaskRow::step,
                        TaskRow::pid,
                        row -> row.use().rssBytes() / Sizes.MIB)
                .containsExactly(
                        tuple(TaskRow.Level.TASK, "batch", 10, 12L),
                        tuple(TaskRow.Level.STEP, "batch", null, 12L),
                        tuple(TaskRow.Level.STEP, "extern", null, 2L),
                        tuple(TaskRow.Level.TASK, "2", 21, 100L),
                        tuple(TaskRow.Level.TASK, "2", 22, 200L),
                        tuple(TaskRow.Level.STEP, "2", null, 300L),
                        tuple(TaskRow.Level.TASK, "10", 30, 7L),
                        tuple(TaskRow.Level.STEP, "10", null, 7L),
                        tuple(TaskRow.Level.NODE, null, null, 322L));
    }

    @Test
    void aShareIsOfTheStepsOwnLimitAndTheNodesLoadHoldsEndedSteps() {
        assertThat(rows())
                .filteredOn(row -> row.step() == null || row.step().equals("2"))
                .extracting(row -> row.load().limitShare(), row -> row.load().busyCpus())
                .containsExactly(tuple(0.25, 1.5), tuple(0.5, 0.25), tuple(0.75, 1.75), tuple(0.314, 2.25));
    }

    @Test
    void noLimitAndNoReadingAreUnknown() {
        LiveTasks live = new LiveTasks(List.of(process(9, 1, null, null, "sh", 1)), null, null, 0L, Map.of());

        assertThat(TaskRows.of("1", "n1", live, NOW).get(0).load()).isEqualTo(new TaskRow.Load(null, null, null));
    }

    @ParameterizedTest
    @EnumSource(TaskFormat.class)
    void keepsItsShape(TaskFormat format) throws IOException {
        String name = format.name().toLowerCase(Locale.ROOT);

        assertThat(Checkout.ROOT.resolve("agent/src/test/resources/golden/tasks/" + name + ".txt"))
                .hasContent(written(format, rows(), NOW));
    }

    @Test
    void noNameAddsALineOrAColumn() throws IOException {
        assertThat(written(TaskFormat.PARSABLE, rows(), NOW).lines())
                .hasSize(rows().size() + 1)
                .allSatisfy(line -> assertThat(line.split("\\|", -1)).hasSize(19));
    }

    @Test
    void theTableShowsTheAgeOfOldRows() throws IOException {
        assertThat(written(TaskFormat.TEXT, rows(), NOW.plusSeconds(300))).contains("AGE", "5 min");
    }
}
