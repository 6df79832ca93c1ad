package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.Merge;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class JobCsvTest {
    @Test
    void aStepsRowHasItsOwnRequest() {
        NodeRecord record = SampleJob.python("1").record();
        StepUse step = record.steps().get(0);
        record =
                Copies.with(record, "steps", List.of(step.withUsage(step.usage().with(Figure.REQUESTED_BYTES, 1000L))));

        List<String> lines =
                Shown.job(Format.CSV, Merge.of(List.of(record))).lines().toList();

        int column = List.of(lines.get(0).split(",")).indexOf("requested_bytes");
        assertThat(lines)
                .filteredOn(line -> line.startsWith("step,"))
                .map(line -> line.split(",", -1)[column])
                .containsExactly("1000");
    }
}
