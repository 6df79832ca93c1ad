package org.jobtally.model.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.JobId;
import org.jobtally.model.Outcome;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.AdviceText;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

/** Six tasks of 601 MiB down to 101, of which the last has the array's id. */
class ArrayAdviceTest {
    private final List<SampleJob> tasks = new ArrayList<>();

    ArrayAdviceTest() {
        reset();
    }

    private void reset() {
        tasks.clear();
        for (int task = 1; task <= 6; task++) {
            tasks.add(SampleJob.job(task == 6 ? "100" : "10" + task)
                    .runs("solver", 1, (701 - 100 * task) * MIB, 60, 4)
                    .inArray("100", task)
                    .with(Fact.ARRAY_TASK_COUNT, 6));
        }
    }

    private FoundJobs find(String typed) {
        JobId id = JobId.parse(typed);
        FoundJobs found = new FoundJobs(id);
        tasks.stream().map(SampleJob::record).filter(id::matches).forEach(found::record);
        return found;
    }

    private static AdviceText advice(FoundJobs... found) {
        return AdviceText.of(GroupReport.of(List.of(found)).advice());
    }

    private static void assertWithheld(AdviceText advice, String why) {
        assertThat(advice.mem()).as(why).isNull();
        assertThat(advice.options()).as(why).isEmpty();
        assertThat(advice.notes()).singleElement().asString().contains(why);
    }

    @Test
    void aWholeArrayIsSizedForItsLargestTask() {
        assertThat(advice(find("100")).options()).containsExactly("--mem=730M");
        assertThat(advice(find("100")).notes()).noneMatch(note -> note.contains("array"));
    }

    @Test
    void oneTaskThatIsNotWholeLeavesNoAdvice() {
        Map<String, Consumer<SampleJob>> faults = Map.of(
                "at least 1 of the jobs", tasks::remove,
                "In 100_1, the job is still running", SampleJob::running,
                "In 100_1, the job failed", task -> task.with("outcome", Outcome.FAILED),
                "In 100_1, the job was killed", task -> task.with("outcome", Outcome.CANCELLED),
                "In 100_1, the job's peak", task -> task.with(Figure.PEAK_BYTES, null),
                "In 100_1, a node's record", task -> task.onNode(1, 2),
                "In 100_1, the figures are incomplete", task -> task.with("incompleteReasons", List.of("a gap")),
                "could not be read", task -> task.with(Figure.PEAK_BYTES, -1L));
        faults.forEach((why, fault) -> {
            reset();
            fault.accept(tasks.get(0));
            assertWithheld(advice(find("100")), why);
        });
    }

    private void fiftyThatUseATenth() {
        tasks.clear();
        for (int task = 0; task < 50; task++) {
            tasks.add(SampleJob.job(Integer.toString(100 + task))
                    .runs("solver", 1, 1000 * MIB, 600, 4)
                    .requests(10_000 * MIB)
                    .inArray("100", task)
                    .with(Fact.TIME_LIMIT_SECONDS, 7200L)
                    .with(Fact.ARRAY_TASK_COUNT, 50));
        }
    }

    private List<String> outliers() {
        return GroupReport.of(List.of(find("100"))).outliers().stream()
                .map(some -> some.why() + " " + some.jobs() + " "
                        + AdviceText.of(some.advice()).options())
                .toList();
    }

    @Test
    void mostTasksGetOneRequestAndTheOutliersTheirOwn() {
        fiftyThatUseATenth();
        tasks.get(7).with("outcome", Outcome.OUT_OF_MEMORY);
        assertThat(advice(find("100")).options()).containsExactly("--mem=1200M", "--time=00:25:00");
        assertThat(advice(find("100")).notes()).noneMatch(note -> note.contains("array"));
        assertThat(outliers()).containsExactly("OUT_OF_MEMORY [100_7] [--mem=20G]");

        tasks.get(8).with("outcome", Outcome.TIMEOUT).with("elapsedSeconds", 7220.0);
        tasks.get(9).with(Figure.PEAK_BYTES, 5000 * MIB);
        tasks.get(10).with("elapsedSeconds", 2400.0);
        tasks.get(11).with(Figure.PEAK_BYTES, 1500 * MIB);
        assertThat(advice(find("100")).options()).containsExactly("--mem=1800M", "--time=00:25:00");
        assertThat(outliers())
                .containsExactly(
                        "OUT_OF_MEMORY [100_7] [--mem=20G]",
                        "TIMEOUT [100_8] [--time=04:00:00]",
                        "MORE_MEMORY [100_9] [--mem=6000M, --time=00:25:00]",
                        "MORE_TIME [100_10] [--mem=1200M, --time=01:25:00]");
    }

    @Test
    void anOutlierDoesNotMakeTheOthersWhole() {
        fiftyThatUseATenth();
        tasks.get(7).with("outcome", Outcome.OUT_OF_MEMORY);
        tasks.get(8).running();
        tasks.get(9).with(Figure.PEAK_BYTES, 5000 * MIB);
        assertWithheld(advice(find("100")), "In 100_8, the job is still running");
        assertThat(outliers()).containsExactly("OUT_OF_MEMORY [100_7] [--mem=20G]");
    }

    @Test
    void overAQuarterOfTheTasksAreNoOutliers() {
        fiftyThatUseATenth();
        tasks.subList(0, 13).forEach(task -> task.with("outcome", Outcome.OUT_OF_MEMORY));
        assertThat(advice(find("100")).mem()).isEqualTo("20G");
        assertThat(outliers()).isEmpty();
    }

    @Test
    void theOnlyTaskOnRecordDoesNotStandForItsArray() {
        tasks.subList(0, 5).clear();
        assertWithheld(AdviceText.of(find("100").reports().get(0).advice()), "at least 5 of the jobs");
        assertWithheld(AdviceText.of(Merge.ofOneNode(tasks.get(0).record()).advice()), "jobtally report 100");
    }

    @Test
    void recordsWithoutTheArraysSizeStillShowThatItsLastTaskIsToCome() {
        tasks.forEach(task -> task.with(Fact.ARRAY_TASK_COUNT, null));
        assertThat(advice(find("100")).mem()).isEqualTo("730M");
        tasks.remove(5);
        assertWithheld(advice(find("100")), "at least 1 of the jobs");
        assertThat(GroupReport.of(List.of(find("100"))).complete()).isFalse();
    }

    @Test
    void tasksThatAreNamedGetAdviceIfAllAreThere() {
        tasks.remove(0);
        assertThat(advice(find("100_[2-6]")).mem()).isEqualTo("610M");
        assertThat(advice(find("100_[2-6]")).notes()).anyMatch(note -> note.contains("of an array of 6 tasks"));
        assertWithheld(advice(find("100_[1-6]")), "at least 1 of the jobs");
        assertWithheld(advice(find("100_2"), find("7")), "at least 1 of the jobs");
    }
}
