package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Json;
import org.junit.jupiter.api.Test;

/** Owners can edit their archived records, and an admin's report must outlive any numbers that they put there. */
class EditedRecordTest {
    private static final List<NodeRecord> RECORDS = Shown.cluster().subList(0, 2);
    static final String JSON = new String(Json.toLine(RECORDS.get(0)), StandardCharsets.UTF_8);
    static final List<MatchResult> FIGURES = Pattern.compile("(?<=\":)(\\[[\\d.E,]+]|[\\d.E]+|null)")
            .matcher(JSON)
            .results()
            .toList();
    static final List<String> EXTREMES = List.of(
            "0",
            "-1",
            "null",
            "[]",
            "[-1]",
            "1e-300",
            "1e300",
            "2147483647",
            "9223372036854775807",
            "-9223372036854775808");

    @Test
    void anyOneExtremeFigureIsShownOrRefused() {
        long shown = FIGURES.stream()
                .flatMap(figure -> EXTREMES.stream()
                        .map(extreme -> JSON.substring(0, figure.start()) + extreme + JSON.substring(figure.end())))
                .filter(EditedRecordTest::show)
                .count();
        assertThat(shown).isGreaterThan(FIGURES.size());
    }

    static boolean show(String json) {
        FoundJobs found = new FoundJobs(JobId.parse("4211"));
        try {
            found.record(Json.read(NodeRecord.class, json.getBytes(StandardCharsets.UTF_8)));
        } catch (IOException refused) {
            return false;
        }
        found.record(RECORDS.get(1));
        JobReport job = found.reports().get(0);
        for (Format format : List.of(Format.TEXT, Format.HTML)) {
            assertThat(Shown.job(format, job)).doesNotContain("NaN", "Infinity");
        }
        return true;
    }
}
