package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

class WarmUpTest {
    @Test
    void theMadeUpJobGivesAWholeReport() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        WarmUp.report(out);

        assertThat(out.toString(StandardCharsets.UTF_8)).contains("Next time", "PEAK RSS", "MEMORY IN USE");
    }

    /** Two threads that entered such a pair from either side would wait for each other for ever. */
    @Test
    void noTwoClassesInitializeEachOther() {
        Map<JavaClass, Set<JavaClass>> needs = new HashMap<>();
        for (JavaClass type : new ClassFileImporter().importPath(Checkout.ROOT.resolve("agent/target/classes"))) {
            type.getStaticInitializer().ifPresent(initializer -> {
                Set<JavaCodeUnit> reached = new HashSet<>();
                needs.put(type, new HashSet<>());
                follow(initializer, reached);
                reached.forEach(code -> needs.get(type).add(code.getOwner()));
            });
        }

        assertThat(needs).isNotEmpty();
        Set<String> pairs = new HashSet<>();
        needs.forEach((type, others) -> others.stream()
                .filter(other -> !other.equals(type)
                        && needs.getOrDefault(other, Set.of()).contains(type))
                .forEach(other -> pairs.add(type.getName() + " and " + other.getName())));
        assertThat(pairs).isEmpty();
    }

    private static void follow(JavaCodeUnit code, Set<JavaCodeUnit> reached) {
        if (!code.getOwner().getPackageName().startsWith("org.jobtally") || !reached.add(code)) {
            return;
        }
        for (JavaAccess<?> access : code.getAccessesFromSelf()) {
            if (!access.isDeclaredInLambda()) {
                access.getTargetOwner().getStaticInitializer().ifPresent(next -> follow(next, reached));
            }
        }
        code.getCallsFromSelf().stream()
                .filter(call -> !call.isDeclaredInLambda())
                .forEach(call -> call.getTarget().resolveMember().ifPresent(next -> follow(next, reached)));
    }
}
