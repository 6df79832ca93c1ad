package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.Merge;
import org.jobtally.store.WasteQuery;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Sites script against these outputs. After an addition, rewrite the files with {@code -Dgolden=update} and review them. */
class GoldenTest {
    private static final Path FILES = Checkout.ROOT.resolve("agent/src/test/resources/org/jobtally/report");

    @ParameterizedTest
    @EnumSource(names = {"TEXT", "JSON", "CSV"})
    void outputsStayAsTheyAre(Format format) throws IOException {
        List<NodeRecord> records = Shown.cluster();
        String suffix = format == Format.TEXT ? ".txt" : "." + format.name().toLowerCase(Locale.ROOT);
        check("job" + suffix, Shown.job(format, Merge.of(records.subList(0, 2))));
        check(
                "group" + suffix,
                Shown.group(format, format == Format.JSON ? records.subList(5, 6) : records.subList(2, 6)));
        check("waste" + suffix, Shown.waste(format, WasteQuery.By.USER, records));
        check("processes" + suffix, Shown.processes(format, "python"));
    }

    private static void check(String name, String output) throws IOException {
        if ("update".equals(System.getProperty("golden"))) {
            Files.writeString(Files.createDirectories(FILES).resolve(name), output);
        }
        assertThat(output).as(name).isEqualTo(Files.readString(FILES.resolve(name)));
    }
}
