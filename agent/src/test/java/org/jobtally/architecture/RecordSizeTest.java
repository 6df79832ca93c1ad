package org.jobtally.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

class RecordSizeTest {
    private static final Path CLASSES = Checkout.ROOT.resolve("agent/target/classes");

    @Test
    void noRecordHasMoreThanTwelveComponents() throws Exception {
        List<Class<?>> types = new ArrayList<>();
        try (Stream<Path> files = Files.walk(CLASSES)) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".class")).toList()) {
                String name = CLASSES.relativize(file)
                        .toString()
                        .replaceFirst("\\.class$", "")
                        .replace('/', '.');
                types.add(Class.forName(name, false, getClass().getClassLoader()));
            }
        }
        assertThat(types)
                .filteredOn(Class::isRecord)
                .isNotEmpty()
                .filteredOn(type -> type.getRecordComponents().length > 12)
                .isEmpty();
    }
}
