package org.jobtally.scheduler.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.Fact;
import org.jobtally.support.config.Config;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SiteHooksTest {
    private static final HookVariables JOB =
            new HookVariables("slurm", "lab", "n1", "7", 0).withAllocation(5L, null, "0-1", null);

    @TempDir
    Path directory;

    private SiteHooks hooks(String timeout) {
        return new SiteHooks(Config.parse("hooks_dir = '" + directory + "'\nhook_timeout = '" + timeout + "'"));
    }

    private Path hook(String name, String mode, String script) throws IOException {
        Path file = directory.resolve(name);
        Files.setPosixFilePermissions(
                Files.createDirectories(file.resolveSibling("")), PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.writeString(file, "#!/bin/sh\ncd " + directory + "\n" + script + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
    }

    @Test
    void runsExecutablesInOrderPastOneThatFails() throws IOException {
        hook("job-start.d/20-second", "rwxr-xr-x", "echo $JOBTALLY_UID $JOBTALLY_CPUSET ${JOBTALLY_USER-unset} >>log");
        hook("job-start.d/10-first", "rwxr-xr-x", "echo $JOBTALLY_JOB_ID >>log; exit 3");
        hook("job-start.d/30-backup~", "rwxr-xr-x", "echo backup >>log");
        hook("job-start.d/README", "rw-r--r--", "echo readme >>log");
        try (SiteHooks hooks = hooks("1m")) {
            hooks.jobStarted(JOB).join();

            assertThat(directory.resolve("log")).hasContent("7\n5 0-1 unset");
            assertThat(hooks.failures()).isEqualTo(1);
        }
    }

    @Test
    void anEndHookReadsTheSummaryAndMayPrintWithoutEnd() throws IOException {
        hook("job-end.d/copy", "rwxr-xr-x", "head -c 300000 /dev/zero; cat >log");
        try (SiteHooks hooks = hooks("1m")) {
            hooks.jobEnded(JOB, () -> "the summary").join();

            assertThat(directory.resolve("log")).hasContent("the summary");
            assertThat(hooks.failures()).isZero();
        }
    }

    @Test
    void anOwnersNamesReachAHookAsHarmlessWords() {
        SampleJob job = SampleJob.python("7").with(Fact.NAME, "-rf ../$(x);\n*");

        assertThat(HookVariables.atEnd(job.record(), null).asMap())
                .containsEntry("JOBTALLY_JOB_NAME", "_rf_..___x____")
                .containsEntry("JOBTALLY_TOP_COMMAND", "python")
                .containsEntry("JOBTALLY_TOP_SCRIPT", "train.py");
    }

    @Test
    void aHookThatHangsIsEndedWithItsChildren() throws Exception {
        hook("job-start.d/hang", "rwxr-xr-x", "sleep 600 & echo $! >child; wait");
        try (SiteHooks hooks = hooks("3s")) {
            hooks.jobStarted(JOB).join();

            int child = Integer.parseInt(
                    Files.readString(directory.resolve("child")).strip());
            Shell.await("the child's end", () -> ProcFiles.SYSTEM.sample(child) == null);
            assertThat(hooks.failures()).isEqualTo(1);
        }
    }

    @Test
    void aHookThatOthersCanChangeIsNotRun() throws IOException {
        Path hook = hook("job-start.d/open", "rwxrwxrwx", "touch ran");
        try (SiteHooks hooks = hooks("1m")) {
            hooks.jobStarted(JOB).join();

            assertThat(directory.resolve("ran")).doesNotExist();
            assertThat(hooks.problems()).singleElement().asString().startsWith(hook + " is not run");
        }
    }
}
