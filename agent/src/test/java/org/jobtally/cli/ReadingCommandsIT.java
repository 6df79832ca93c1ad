package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.RowWriter;
import org.jobtally.store.local.StateLayout;
import org.jobtally.support.Json;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code report}, {@code processes} and {@code waste} through the launcher, on a state directory. */
class ReadingCommandsIT {
    @TempDir
    static Path state;

    @BeforeAll
    static void storeJobs() throws IOException {
        store(SampleJob.python("104").onNode(1, 2));
        store(SampleJob.python("104").onNode(2, 2));
        store(SampleJob.python("101").inArray("100", 3));
        store(SampleJob.python("100").inArray("100", 4));
        store(SampleJob.python("201")
                .with(Fact.HET_JOB_ID, "200")
                .with(Fact.HET_JOB_OFFSET, 1)
                .step("other", 0, 60, Usage.UNKNOWN));
        store(SampleJob.python("300").onNode(1, 2));
        store(SampleJob.python("300").onNode(2, 2).with("format", 99));
        store(SampleJob.python("400").with("outcome", Outcome.KILLED));
        store(SampleJob.python("400").with("attempt", 1).startsAfter(4000));
    }

    private static void store(SampleJob job) throws IOException {
        NodeRecord record = job.record();
        RecordDirectory records = new StateLayout(state).records();
        String stem = RecordNames.stem(record);
        Files.createDirectories(records.bucket(stem));
        Files.write(records.path(stem + RecordNames.RECORD), Json.toLine(record));
        for (String member : RecordNames.members(record)) {
            Files.createDirectories(records.bucket(member));
            Files.createFile(records.path(member));
        }
        RowWriter rows = new RowWriter(records.path(stem + RecordNames.ROWS));
        ProcessFigures process = new ProcessFigures();
        process.command = "python";
        process.step = record.steps().get(0).step();
        for (process.seq = 0; process.seq < record.processes(); process.seq++) {
            rows.accept(process);
        }
        assertThat(rows.flush().join()).isZero();
    }

    private static Shell.Result jobtally(String... arguments) {
        return withEnvironment(Map.of(), arguments);
    }

    private static Shell.Result withEnvironment(Map<String, String> environment, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(Stream.of(
                        List.of(Checkout.LAUNCHER.toString()),
                        List.of(arguments),
                        List.of("--state-dir", state.toString()))
                .flatMap(List::stream)
                .toList());
        builder.environment().keySet().removeIf(name -> name.matches("(SLURM|PBS|FLUX|JOB)_.*"));
        builder.environment().putAll(environment);
        return Shell.run(builder, Shell.TIMEOUT);
    }

    private static JsonNode json(Shell.Result result) throws IOException {
        return new ObjectMapper().readTree(result.ok().out());
    }

    @ParameterizedTest
    @CsvSource({
        "104,/nodes/1/node,n2",
        "104.0,/steps/0/step,0",
        "100_3,/job_id,101",
        "'100_[1,3-7%2]',/jobs/1/display_id,100_4",
        "104;hpc,/job_id,104",
        "200+1,/job_id,201",
        "100,/jobs/1/display_id,100_4"
    })
    void eachFormOfIdResolves(String id, String pointer, String expected) throws IOException {
        assertThat(json(jobtally("report", id, "--format", "json")).at(pointer).asText())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "report abc,2,is not a job id",
        "report,2,name a job",
        "report 999,1,looked in the state directory",
        "report 104.7,1,has no step 7",
        "report 300.7,1,still running or incomplete",
        "report 104;other,1,no job 104;other",
        "report 104 --output /nonexistent/x,1,cannot write /nonexistent/x",
        "processes 104 --format html,2,html",
        "jobs --since soon,2,is not a time",
        "jobs --limit 0,2,the limit",
        "jobs --user no-such-user,2,no user is called",
        "waste --of disk,2,--of",
        "waste --since soon,2,is not a time",
        "waste --limit 0,2,the limit"
    })
    void badInputGetsOneLine(String arguments, int status, String cause) {
        Shell.Result result = jobtally(arguments.split(" ", -1));
        assertThat(result.status()).isEqualTo(status);
        assertThat(result.err().lines()).singleElement().asString().contains(cause);
        assertThat(result.out()).isEmpty();
    }

    @Test
    void insideTheLastTaskOfAnArrayTheDefaultIsThatTask() throws IOException {
        Map<String, String> environment =
                Map.of("SLURM_JOB_ID", "100", "SLURM_ARRAY_JOB_ID", "100", "SLURM_ARRAY_TASK_ID", "4");
        assertThat(json(withEnvironment(environment, "report", "--format", "json"))
                        .get("display_id")
                        .asText())
                .isEqualTo("100_4");
    }

    @Test
    void insideAJobThatATaskSubmittedTheDefaultIsThatJob() throws IOException {
        Map<String, String> environment =
                Map.of("SLURM_JOB_ID", "104", "SLURM_ARRAY_JOB_ID", "100", "SLURM_ARRAY_TASK_ID", "4");
        assertThat(json(withEnvironment(environment, "report", "--format", "json"))
                        .get("job_id")
                        .asText())
                .isEqualTo("104");
    }

    @Test
    void aStepPastTheListedOnesIsNotDenied() throws IOException {
        Shell.Result result = jobtally("report", "201.1400", "--format", "json");
        assertThat(json(result).at("/steps/0/step").asText()).isEqualTo("other");
        assertThat(result.err()).contains("summed as 'other'");
        assertThat(jobtally("processes", "201.1400").status()).isZero();
    }

    @Test
    void sinceIsInTheCallersZone() throws IOException {
        Shell.Result result =
                withEnvironment(Map.of("TZ", "Asia/Tokyo"), "waste", "--since", "2026-01-05T09:00", "--format", "json");
        assertThat(json(result).get("since").asText()).isEqualTo("2026-01-05T00:00:00Z");
    }

    @Test
    void anEarlierAttemptCanBeNamed() {
        assertThat(jobtally("report", "400", "--attempt", "0").ok().out()).contains("killed after");
    }

    @Test
    void theJobsThatExistAreShownBesideOneThatDoesNot() {
        Shell.Result result = jobtally("report", "104,999", "100", "101");
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.out()).startsWith("3 jobs wasted 28 GiB-hours.");
        assertThat(result.err()).contains("no job 999");
    }

    @Test
    void aLogBehindTheOutputIsAddedTo(@TempDir Path directory) throws IOException {
        Path log = Files.writeString(directory.resolve("log"), "earlier\n");
        String script = "\"$0\" report 104 --state-dir \"$1\" --output /dev/stdout >>\"$2\"";

        Shell.run("sh", "-c", script, Checkout.LAUNCHER, state, log).ok();

        assertThat(log).content().startsWith("earlier\n").contains("python train.py wasted");
    }

    @Test
    void aNewerRecordIsNamedAndTheRestIsReported() {
        assertThat(jobtally("report", "300").ok().out().replace('\n', ' '))
                .contains("python train.py wasted", "1 of 2 nodes reported", "format 99");
    }

    @Test
    void processesListsEveryNodeOrOneStep() {
        assertThat(jobtally("processes", "104", "--format", "csv").ok().out().lines())
                .hasSize(1 + 8);
        assertThat(jobtally("processes", "104.0", "--format", "json").ok().out().lines())
                .hasSize(4)
                .allMatch(line -> line.contains("\"node\":\"n2\""));
    }

    @Test
    void wasteRanksWhatIsStoredAndCountsWhatIsNot() throws IOException {
        JsonNode waste = json(jobtally("waste", "--by", "job", "--format", "json"));
        assertThat(waste.at("/rows/0/name").asText()).isEqualTo("104");
        assertThat(waste.get("jobs").asInt()).isEqualTo(7);
        assertThat(waste.get("skipped_records").asInt()).isEqualTo(1);
    }

    @Test
    void jobsGivesEachAttemptOnceNewestFirst() {
        Shell.Result result = jobtally("jobs", "--user", "1001", "--name", "tr?in", "--format", "csv");
        assertThat(result.ok().out().lines().skip(1).map(line -> line.substring(4, 9)))
                .containsExactly("400,1", "400,0", "300,0", "201,0", "104,0", "101,0", "100,0");
        assertThat(result.err()).contains("format 99");
    }
}
