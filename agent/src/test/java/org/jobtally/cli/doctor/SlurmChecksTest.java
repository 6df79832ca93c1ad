package org.jobtally.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.jobtally.cli.doctor.Finding.Status;
import org.jobtally.scheduler.SlurmConf;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmChecksTest {
    private static final Path SOCKET = Path.of("/run/jobtally/jobtally.sock");

    @TempDir
    Path site;

    private List<String> layouts = List.of("slurm");
    private boolean severalPrologs;

    @BeforeEach
    void installAGoodSite() throws IOException {
        Needs.programs("curl");
        chmod(".", "rwxr-xr-x");
        for (String name : List.of("prolog", "epilog", "task-prolog", "task-epilog", "call-agent", "hooks.env")) {
            Files.copy(Checkout.ROOT.resolve("deploy/slurm").resolve(name), site.resolve(name));
            chmod(name, "rwxr-xr-x");
        }
        append("cgroup.conf", "ConstrainCores=yes\nConstrainRAMSpace=yes");
        append("slurm.conf", """
                ProctrackType=proctrack/cgroup
                TaskPlugin=task/affinity,task/cgroup
                Prolog=SITE/pro*
                SelectTypeParameters=CR_Core_Memory
                PartitionName=debug SelectTypeParameters=CR_Core
                Epilog=epilog
                TaskProlog=SITE/task-prolog
                TaskEpilog=SITE/task-epilog""");
    }

    @Test
    void aGoodSitePassesEveryCheck() {
        assertThat(findings()).hasSize(7).allMatch(finding -> finding.status() == Status.OK);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm.conf  | ProctrackType=proctrack/pgid           | Slurm jobs   | WARNING | proctrack/cgroup
            slurm.conf  | ProctrackType=pgid TaskPlugin=affinity | Slurm jobs   | FAILED  | proctrack/cgroup
            cgroup.conf | constrainramspace = No                 | Slurm memory | WARNING | ConstrainRAMSpace=yes
            slurm.conf  | SelectTypeParameters=CR_Core           | Slurm memory | WARNING | CR_Core_Memory
            cgroup.conf | ConstrainCores=no                      | Slurm CPUs   | WARNING | ConstrainCores=yes
            slurm.conf  | PrologEpilogTimeout=5                  | Epilog       | FAILED  | PrologEpilogTimeout
            slurm.conf  | PrologEpilogTimeout=60 PrologTimeout=5 | Prolog       | FAILED  | raise PrologTimeout
            cgroup.conf | CgroupPlugin=disabled                  | Slurm jobs   | FAILED  | autodetect
            cgroup.conf | CgroupSlice=my.slice                   | Slurm jobs   | FAILED  | slurm:my.slice/slurmstepd
            slurm.conf  | Include absent.conf                    | Slurm        | FAILED  | --slurm-conf
            slurm.conf  | Include slurm.conf                     | Slurm        | FAILED  | --slurm-conf
            hooks.env   | JOBTALLY_SOCKET='/run/other.sock'      | TaskEpilog   | FAILED  | JOBTALLY_SOCKET=/run/jobtally/
            """)
    void eachBadSettingHasItsRemedy(String file, String line, String check, Status status, String remedy)
            throws IOException {
        append(file, line);
        assertFinding(check, status, remedy);
    }

    @ParameterizedTest
    @CsvSource({
        "epilog, rw-r--r--, Epilog, chmod 755",
        "epilog, rwxrwxrwx, Epilog, chmod go-w",
        "hooks.env, rw-rw-r--, Prolog, chmod go-w",
        "task-prolog, rwx------, TaskProlog, chmod o+rx",
        "., rwxr-x---, TaskEpilog, chmod o+rx"
    })
    void eachBadModeHasItsRemedy(String file, String mode, String check, String remedy) throws IOException {
        chmod(file, mode);
        assertFinding(
                check,
                Status.FAILED,
                remedy + " " + site.toRealPath().resolve(file).normalize());
    }

    @Test
    void theGresDeadlineCountsAgainstSlurmsTimeout() throws IOException {
        append("slurm.conf", "PrologEpilogTimeout=30");
        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);

        append("hooks.env", "JOBTALLY_GRES_SOURCE=squeue");
        assertFinding("Epilog", Status.FAILED, "JOBTALLY_GRES_DEADLINE");
    }

    @Test
    void anotherSlicePassesOnlyWithTheLayoutsOfItsRemedy() throws IOException {
        append("cgroup.conf", "CgroupSlice=my.slice");
        layouts = List.of("slurm:my.slice/slurmstepd.scope/job_{job}");
        String line = pasted("Slurm jobs").get(0);

        layouts = List.of(line.replaceAll("layouts = |[\\[\\]\"]", "").split(", ", -1));

        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);
        assertThat(layouts).contains("slurm", "slurm:my.slice/{node}_slurmstepd.scope/{sluid}");
    }

    @Test
    void settingsThatUsersCannotReadAreAWarning() throws IOException {
        chmod("hooks.env", "rw-------");
        assertFinding("TaskEpilog", Status.WARNING, "chmod o+r ");
    }

    @Test
    void aHookThatIsMissingMangledOrMixedUpFails() throws IOException {
        Files.writeString(site.resolve("task-prolog"), Files.readString(site.resolve("prolog")));
        Files.writeString(
                site.resolve("prolog"), Files.readString(site.resolve("prolog")).replace("\n", "\r\n"));
        Files.delete(site.resolve("epilog"));

        assertFinding("TaskProlog", Status.FAILED, "at task-prolog");
        assertFinding("Prolog", Status.FAILED, "Unix text");
        assertFinding("Epilog", Status.FAILED, "install it");
    }

    @Test
    void aSitesOwnScriptCountsOnlyIfItCallsOurs() throws IOException {
        siteScript("own", "# TODO: " + site + "/epilog for jobtally");
        append("slurm.conf", "Epilog=SITE/own");
        assertFinding("Epilog", Status.WARNING, "ln -s");

        append("own", "SITE/epilog");
        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);
    }

    @Test
    void aHookThatALaterLineOverridesIsNotRun() throws IOException {
        siteScript("own", "echo export A=1");
        append("slurm.conf", "TaskProlog=SITE/own");

        assertThat(pasted("TaskProlog"))
                .containsExactly(
                        "ln -s " + site + "/own /etc/jobtally/slurm/task-prolog.d/",
                        "TaskProlog=/etc/jobtally/slurm/task-prolog");
    }

    @Test
    void aSitesScriptThatOursDisplacedFailsUntilItIsChained() throws IOException {
        siteScript("my own", "echo export A=1");
        Files.createDirectory(site.resolve("task-prolog.d"));
        append("slurm.conf", "TaskProlog=\"SITE/my own\"\nTaskProlog=SITE/task-prolog");
        assertFinding("TaskProlog", Status.FAILED, "ln -s");

        Shell.run("sh", "-c", pasted("TaskProlog").get(0)).ok();
        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);

        Files.delete(site.resolve("my own"));
        assertFinding("TaskProlog", Status.FAILED, "correct or remove");
    }

    @Test
    void aSecondPrologLineCountsOnlyWhereSlurmRunsSeveral() throws IOException {
        siteScript("own", "clean-scratch");
        append("slurm.conf", "Prolog=SITE/own");
        assertFinding("Prolog", Status.WARNING, "ln -s");

        severalPrologs = true;
        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);
    }

    @Test
    void joinsASitesDirectoryOfPrologsUnderANameThatItsPatternTakes() throws IOException {
        Files.createDirectory(site.resolve("start"));
        siteScript("start/10-scratch.sh", "clean-scratch");
        append("slurm.conf", "Prolog=SITE/start/*.sh");

        Shell.run("sh", "-c", pasted("Prolog").get(0).replace("/etc/jobtally/slurm", site.toString()))
                .ok();

        assertThat(site.resolve("start/jobtally.sh")).isExecutable();
        assertThat(findings()).allMatch(finding -> finding.status() == Status.OK);
    }

    @Test
    void takesTheConfigThatSlurmdWasStartedWith() {
        Map<String, String> environment = Map.of("SLURM_CONF", "/a.conf");

        assertThat(SlurmdQueries.configFile(List.of("slurmd", "-D"), environment))
                .hasToString("/a.conf");
        assertThat(SlurmdQueries.configFile(List.of("slurmd", "-f", "/b.conf"), environment))
                .hasToString("/b.conf");
        assertThat(SlurmdQueries.configFile(List.of("slurmd", "--conf-server=c"), Map.of()))
                .hasToString("/run/slurm/conf/slurm.conf");
        assertThat(SlurmdQueries.configFile(List.of("slurmd"), Map.of())).isNull();
    }

    @Test
    void readsIncludesCommentsQuotesAndContinuedLines() throws IOException {
        append(
                "other.conf",
                "\ufeffClusterName=HPC # Epilog=/no\r\nINCLUDE %c_*.conf\r\nA=1 \\\r\n  B=\"x y\" C=a\\#b");
        append("hpc_1.conf", "Epilog=/first");
        append("hpc_2.conf", "epilog=/second");
        SlurmConf conf = SlurmConf.read(site.resolve("other.conf"));

        assertThat(conf.all("Epilog")).containsExactly("/first", "/second");
        assertThat(List.of(conf.get("a"), conf.get("b"), conf.get("c"), conf.get("d")))
                .containsExactly("1", "x y", "a#b", "");
    }

    private void assertFinding(String check, Status status, String remedy) {
        assertThat(findings())
                .filteredOn(finding -> finding.check().equals(check))
                .singleElement()
                .satisfies(finding -> {
                    assertThat(finding.status()).isEqualTo(status);
                    assertThat(finding.remedy()).contains(remedy);
                });
    }

    /** The lines of a remedy that an admin pastes. */
    private List<String> pasted(String check) {
        return findings().stream()
                .filter(finding -> finding.check().equals(check))
                .flatMap(finding -> finding.remedy().lines().skip(1))
                .toList();
    }

    private void siteScript(String name, String text) throws IOException {
        append(name, "#!/bin/sh\n" + text);
        chmod(name, "rwxr-xr-x");
    }

    private List<Finding> findings() {
        return SlurmChecks.run(site.resolve("slurm.conf"), SOCKET, Layout.parse(layouts), () -> severalPrologs);
    }

    private void append(String file, String lines) throws IOException {
        String text = lines.replace("SITE", site.toString()) + "\n";
        Files.writeString(site.resolve(file), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    private void chmod(String file, String mode) throws IOException {
        Files.setPosixFilePermissions(site.resolve(file), PosixFilePermissions.fromString(mode));
    }
}
