package org.jobtally.architecture;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

/** Holds the direction in which data flows, as CONTRIBUTING.md draws it. */
class FlowTest {
    private static final JavaClasses AGENT =
            new ClassFileImporter().importPath(Checkout.ROOT.resolve("agent/target/classes"));

    /** Each group may use itself and those before it. */
    private static final List<String> GROUPS =
            List.of("support", "model", "kernel", "sensor", "collect", "scheduler", "store", "report", "server", "cli");

    private static String[] packages(List<String> names) {
        return names.stream().map(name -> "org.jobtally." + name + "..").toArray(String[]::new);
    }

    @Test
    void noGroupUsesALaterOne() {
        for (int group = 0; group + 1 < GROUPS.size(); group++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(GROUPS.subList(group, group + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(GROUPS.subList(group + 1, GROUPS.size())))
                    .check(AGENT);
        }
    }

    @Test
    void everyPackageIsInAGroup() {
        noClasses().should().resideOutsideOfPackages(packages(GROUPS)).check(AGENT);
    }

    @Test
    void theModelDoesNoInputOrOutput() {
        noClasses()
                .that()
                .resideInAPackage("org.jobtally.model..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio.file..", "java.net..", "io.netty..")
                .check(AGENT);
    }

    @Test
    void readingAReportLoadsNoNativeCode() {
        noClasses()
                .that()
                .resideInAnyPackage(packages(List.of("support", "model", "store.clickhouse", "cli.client")))
                .or()
                .resideInAnyPackage("org.jobtally.store", "org.jobtally.report")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty..", "jnr..", "org.jobtally.netlink..", "org.jobtally.kernel..")
                .check(AGENT);
    }
}
