package org.jobtally.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

class ClassNamesTest {
    @Test
    void noTopLevelClassNameIsUsedTwice() throws IOException {
        List<String> names = new ArrayList<>();
        for (String module : List.of("netlink", "agent")) {
            try (Stream<Path> files = Files.walk(Checkout.ROOT.resolve(module + "/src/main/java"))) {
                files.map(file -> file.getFileName().toString())
                        .filter(name -> name.matches("[A-Z]\\w*\\.java"))
                        .forEach(names::add);
            }
        }
        assertThat(names).contains("Main.java").doesNotHaveDuplicates();
    }
}
