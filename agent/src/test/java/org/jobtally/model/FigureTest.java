package org.jobtally.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

class FigureTest {
    private static final Path REFERENCE = Checkout.ROOT.resolve("docs/reference.md");
    private static final String HEADING = "| Figure | Unit | On | Over nodes | Meaning |\n|---|---|---|---|---|\n";

    /** {@code -Dgolden=update} rewrites the manual's table. */
    @Test
    void theManualHasTheTableOfFigures() throws IOException {
        String manual = Files.readString(REFERENCE);
        assertThat(manual).contains(HEADING);
        int from = manual.indexOf(HEADING) + HEADING.length();
        int to = manual.indexOf("\n\n", from) + 1;
        String rows = Figure.ALL.stream().map(FigureTest::row).collect(Collectors.joining());
        if ("update".equals(System.getProperty("golden"))) {
            Files.writeString(REFERENCE, manual.substring(0, from) + rows + manual.substring(to));
        } else {
            assertThat(manual.substring(from, to)).isEqualTo(rows);
        }
    }

    @Test
    void noTwoFiguresOrFactsShareANameInAnyOutput() {
        assertThat(Figure.ALL).map(Figure::flatName).doesNotHaveDuplicates();
        assertThat(Stream.concat(
                        Figure.ALL.stream().map(Figure::columnName),
                        Fact.ALL.stream().map(Fact::name)))
                .doesNotHaveDuplicates();
    }

    private static String row(Figure<?> figure) {
        assertThat(figure.meaning()).as("the meaning of " + figure).isNotEmpty();
        // A report's nodes have what its job has.
        String levels = Stream.of(UsageLevel.JOB, UsageLevel.STEP, UsageLevel.COMMAND)
                .filter(figure::isOn)
                .map(level -> level.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(", "));
        return "| `%s` | %s | %s | %s | %s |\n"
                .formatted(figure.path(), figure.unit().word(), levels, figure.rule().word, figure.meaning());
    }
}
