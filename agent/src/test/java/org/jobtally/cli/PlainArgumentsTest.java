package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

class PlainArgumentsTest {
    private static final List<String> WORDS = List.of(
            "json", "JSON", "cpu", "user", "7", "+7", "-7", "0x7", "a b", "a=b", "=", "", " ", "--", "-", "-h", "--x",
            "\"q\"", "@f", "${HOME}", "a,b", "true", "run", "report", "a//b/", "\0");

    @ParameterizedTest
    @ValueSource(strings = {"run", "report", "jobs", "advise", "waste", "agent"})
    void theFieldsAreNamedAsTheAnnotationsSay(String name) throws IllegalAccessException {
        Map<String, Object> annotated = new HashMap<>();
        for (ArgSpec argument :
                Main.commandLine().getSubcommands().get(name).getCommandSpec().args()) {
            assertThat(argument.required()).isFalse();
            assertThat(argument.defaultValue()).isNull();
            annotated.put(
                    argument instanceof OptionSpec option ? option.longestName() : PlainArguments.PARAMETERS,
                    argument.userObject());
        }
        annotated.remove("--help");

        Map<String, Object> named = new HashMap<>();
        PlainArguments.slots(PlainArguments.parse(name, List.of()))
                .forEach((option, slot) -> named.put(option, slot.field()));

        assertThat(named).isEqualTo(annotated);
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "report", "jobs", "advise", "waste", "agent"})
    void aLineThatItTakesMeansTheSameToPicocli(String name) throws IllegalAccessException {
        CommandLine picocli = Main.commandLine();
        CommandLine command = picocli.getSubcommands().get(name);
        List<String> options = command.getCommandSpec().options().stream()
                .map(OptionSpec::longestName)
                .toList();
        Random random = new Random(1);
        int taken = 0;
        for (int round = 0; round < 5000; round++) {
            List<String> line = new ArrayList<>(List.of(name));
            for (int parts = 1 + random.nextInt(3); parts > 0; parts--) {
                String option = options.get(random.nextInt(options.size()));
                String word = WORDS.get(random.nextInt(WORDS.size()));
                line.addAll(List.of(List.of(option), List.of(word), List.of(option, word), List.of(option + "=" + word))
                        .get(random.nextInt(4)));
            }
            Object plain = PlainArguments.parse(name, line.subList(1, line.size()));
            if (plain != null) {
                picocli.parseArgs(line.toArray(String[]::new));
                assertThat(values(plain)).as(line.toString()).isEqualTo(values(command.getCommand()));
                taken++;
            }
        }
        assertThat(taken).isGreaterThan(200);
    }

    private static Map<String, Object> values(Object command) throws IllegalAccessException {
        Map<String, Object> values = new HashMap<>();
        for (var entry : PlainArguments.slots(command).entrySet()) {
            values.put(
                    entry.getKey(),
                    entry.getValue().field().get(entry.getValue().owner()));
        }
        return values;
    }
}
