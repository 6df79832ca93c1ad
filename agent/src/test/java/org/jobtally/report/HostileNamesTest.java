package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Whatever a job's owner calls things, every output is valid and shows it as text. */
class HostileNamesTest {
    static final List<String> NAMES = List.of(
            "cut\ufffd",
            "half\ud83d",
            "q\"uo'te",
            "back\\slash",
            "new\nline\r",
            "\u001b[2J\u009b",
            "a|b,c",
            "<script>alert(1)</script>",
            "</title></svg><img src=x>",
            "=1+1",
            " +1",
            "x;=1",
            "@x",
            "-2",
            "a) R 1 (b",
            "\u202eevil",
            "\u6f22".repeat(60),
            "x".repeat(300));

    static List<NodeRecord> records(String name) {
        return IntStream.of(1, 2)
                .mapToObj(node -> SampleJob.job("1")
                        .runs(name, 2, Sizes.GIB, 60, 1, name, "b.py")
                        .onNode(node, 2)
                        .with("user", name)
                        .with("node", name + node)
                        .with("incompleteReasons", List.of(name))
                        .with(Fact.NAME, name)
                        .with(Fact.ACCOUNT, name)
                        .inArray(name, 1)
                        .record())
                .toList();
    }

    private static List<String> outputs(Format format, String name) {
        List<String> outputs = new ArrayList<>(Shown.everyReport(format, records(name)));
        if (format != Format.HTML) {
            outputs.add(Shown.processes(format, name));
        }
        assertThat(outputs).allSatisfy(output -> assertThat(output).doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n]]"));
        return outputs;
    }

    @ParameterizedTest
    @FieldSource("NAMES")
    void textKeepsToItsColumns(String name) {
        List<String> outputs = outputs(Format.TEXT, name);
        outputs.set(outputs.size() - 1, Reports.nodeSummary(records(name).get(0)));
        assertThat(outputs.stream().flatMap(String::lines)).allMatch(line -> Columns.width(line) <= 80);
        assertThat(outputs.get(0)).startsWith(SafeText.forTerminal(SafeText.truncate(name, 30)));
        assertThat(Shown.processes(Format.TEXT, name).lines()).hasSize(3);
    }

    @ParameterizedTest
    @FieldSource("NAMES")
    void jsonGivesTheNameBack(String name) throws IOException {
        List<JsonNode> trees = new ArrayList<>();
        for (String output : outputs(Format.JSON, name)) {
            trees.add(new ObjectMapper().readTree(output));
        }
        assertThat(trees.get(0).at("/commands/0/command").asText()).isEqualTo(name);
        assertThat(trees.get(trees.size() - 1).get("command").asText()).isEqualTo(name);
    }

    @ParameterizedTest
    @FieldSource("NAMES")
    void csvKeepsItsColumnsAndHoldsNoFormula(String name) {
        for (String output : outputs(Format.CSV, name)) {
            assertThat(output.lines()
                            .map(line -> line.replaceAll("\"[^\"]*\"|[^,\"]", ""))
                            .distinct())
                    .hasSize(1);
            assertThat(output).doesNotContainPattern("(?m)(^|[,;])[\" ]*[=+@-]");
        }
    }

    @ParameterizedTest
    @FieldSource("NAMES")
    void htmlHasTheSameTagsAsWithAHarmlessName(String name) {
        assertThat(outputs(Format.HTML, name))
                .map(HostileNamesTest::tags)
                .isEqualTo(outputs(Format.HTML, "harmless").stream()
                        .map(HostileNamesTest::tags)
                        .toList());
    }

    private static String tags(String html) {
        return html.replaceAll(">[^<>\"']*<", "><");
    }
}
