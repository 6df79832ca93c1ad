package org.jobtally.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jobtally.model.Fact;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.local.Found;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourcesTest {
    private static final JobId ID = JobId.parse("1");
    private static final NodeRecord RECORD = SampleJob.python("1").record();
    private static final WasteQuery QUERY = new WasteQuery(WasteQuery.By.USER, null, 1);

    private final List<String> warnings = new ArrayList<>();

    /** Holds the record with that many rows, and one task row of that age. With negative rows it is down. */
    private record Place(String location, int rows, int ageSeconds) implements JobSource {
        @Override
        public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
            if (rows < 0) {
                throw new IOException(location + " is down");
            }
            findings.record(RECORD);
        }

        @Override
        public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> sink) throws IOException {
            if (rows == 0) {
                throw new IOException(location + " keeps no rows");
            }
            IntStream.range(0, rows)
                    .forEach(i -> sink.accept(new ProcessFigures().toRow(location, "1", 0, "n1", SampleJob.START)));
        }

        @Override
        public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
            find(ID, viewer, findings);
        }

        @Override
        public void tasks(JobId id, Viewer viewer, Consumer<TaskRow> sink) {
            sink.accept(new TaskRow(
                    TaskRow.Level.NODE,
                    "1",
                    "n1",
                    null,
                    null,
                    null,
                    location,
                    new TaskRow.Use(1, 1, 1, 1, 1, null),
                    SampleJob.START.minusSeconds(ageSeconds),
                    new TaskRow.Load(8L, 0.25, 1.0),
                    new TaskRow.Names("fit", null, "python")));
        }
    }

    private Sources sources(Place... places) {
        return Sources.ofCommand(List.of(places), warnings::add);
    }

    @Test
    void aJobInTwoPlacesCountsOnce() throws IOException {
        Sources sources = sources(new Place("a", 0, 60), new Place("b", 2, 1), new Place("c", 2, 30));
        FoundJobs found = new FoundJobs(ID);
        sources.find(ID, Viewer.ALL, found);
        List<String> seen = new ArrayList<>();
        sources.processes(
                RECORD, Viewer.ALL, row -> seen.add("row of " + row.origin().cluster()));
        sources.tasks(ID, Viewer.ALL, row -> seen.add("task of " + row.command()));

        assertThat(found.reports()).map(JobReport::processes).containsExactly(4L);
        assertThat(seen).containsExactly("row of b", "row of b", "task of b");
        assertThat(sources.waste(QUERY, Viewer.ALL, Progress.NONE).wastedSeconds())
                .isEqualTo(RECORD.memory().wastedByteSeconds());
        assertThat(warnings).isEmpty();
    }

    @Test
    void aPlaceThatIsDownIsNamedAndTheNextAnswers() throws IOException {
        Sources sources = sources(new Place("a", -1, 0), new Place("b", 1, 0));
        assertThat(sources.waste(QUERY, Viewer.ALL, Progress.NONE).jobs()).isEqualTo(1);
        assertThat(warnings).containsExactlyInAnyOrder("a is down", "these figures are from b alone");
    }

    @Test
    void aScanComesFromOnePlace() throws IOException {
        assertThat(Found.all(sources(new Place("a", -1, 0), new Place("b", 1, 0), new Place("c", 1, 0))).records)
                .containsExactly(RECORD);
        assertThat(warnings).containsExactly("a is down", "these figures are from b alone");
    }

    @ParameterizedTest
    @CsvSource({
        "*,true",
        "al?gn-*,true",
        "*7,true",
        "a*n*7*,true",
        "align,false",
        "*8,false",
        "align-17?,false",
        "a.ign-17,false"
    })
    void aFilterMatchesTheWholeName(String pattern, boolean matches) {
        NodeRecord named = RECORD.withDetails(RECORD.details().with(Fact.NAME, "align-17"));

        assertThat(new JobFilter(named.uid(), pattern, named.end()).matches(named))
                .isEqualTo(matches);
        assertThat(new JobFilter(5L, pattern, null).matches(named)).isFalse();
        assertThat(new JobFilter(null, pattern, named.end().plusNanos(1)).matches(named))
                .isFalse();
    }

    @Test
    void itFailsOnlyIfAllDo() {
        Sources sources = sources(new Place("a", -1, 0), new Place("b", -1, 0));
        assertThatThrownBy(() -> sources.find(ID, Viewer.ALL, new FoundJobs(ID)))
                .hasMessage("a is down; b is down");
        assertThatThrownBy(() -> sources(new Place("a", 0, 0)).processes(RECORD, Viewer.ALL, row -> {}))
                .hasMessage("a keeps no rows");
    }
}
