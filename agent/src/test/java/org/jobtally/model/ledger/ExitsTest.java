package org.jobtally.model.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.ProcessFigures;
import org.jobtally.report.Reports;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

/** From the exits of a job of an hour to the first line of its report. */
class ExitsTest {
    private static final long SECOND = 1_000_000_000;
    private static final int HOUR = 3600;

    private final Exits exits = new Exits();

    /** The status is as a shell gives it. The script has pid 1, and is every other process's parent. */
    private void ran(String program, int from, int until, long peakBytes, int status) {
        ProcessFigures process = new ProcessFigures();
        String[] words = program.split(" ", -1);
        process.command = words[0];
        process.script = words.length > 1 ? words[1] : null;
        process.pid = program.equals("bash") ? 1 : 2;
        process.ppid = process.pid - 1;
        process.exited = true;
        process.waitStatus = status > 128 ? status - 128 : status << 8;
        process.peakRssBytes = peakBytes;
        exits.add(process, List.of("bash", "srun").contains(program), from * SECOND, until * SECOND);
    }

    private String report(Outcome outcome, int exitCode) {
        Exits restored = new Exits();
        restored.restore(exits.list());
        NodeRecord job = SampleJob.job("1")
                .runs("python", 1, GIB, HOUR, 4)
                .with("outcome", outcome)
                .with("exitCode", exitCode)
                .with("exits", restored.list())
                .record();
        return Reports.nodeSummary(job).split("\n", 2)[1].replaceAll("\\s+", " ");
    }

    private String completed() {
        return report(Outcome.COMPLETED, 0);
    }

    @Test
    void aMainProgramsFailureStandsUntilItIsRunAgain() {
        ran("python train.py", 0, 2000, GIB, 1);
        ran("python train.py", 10, 2100, GIB, 0);
        ran("python plot.py", 2100, 2200, GIB, 0);
        ran("python train.py", 2200, 2201, 20 * MIB, 0);
        assertThat(completed())
                .startsWith("The job exited with code 0, but python train.py exited with code 1.")
                .doesNotContain("Next time");
        ran("python train.py", 2201, 2500, GIB, 0);
        assertThat(completed()).contains("Next time").doesNotContain("exited with");
    }

    @Test
    void aHelpersFailureIsShownAndIsNotWhyTheJobFailed() {
        ran("rm", 5, 5, MIB, 1);
        assertThat(completed()).startsWith("python wasted").contains("Next time", "Failed rm exited with code 1");
        ran("bash", 0, HOUR, MIB, 1);
        assertThat(report(Outcome.FAILED, 1)).startsWith("The job failed: bash exited with code 1.");
        ran("grep", HOUR, HOUR, MIB, 1);
        assertThat(report(Outcome.FAILED, 1)).startsWith("The job failed: grep exited with code 1.");
    }

    @Test
    void theRankThatCrashedIsNamedAndNotThoseThatWereStoppedForIt() {
        ran("solver", 0, HOUR - 30, GIB, 139);
        ran("solver", 0, HOUR, GIB, 143);
        ran("srun", 0, HOUR, MIB, 1);
        ran("bash", 0, HOUR, MIB, 1);
        assertThat(report(Outcome.FAILED, 1))
                .startsWith("The job failed with exit code 1, after solver died of a segmentation fault (SIGSEGV).");
    }

    @Test
    void aKillIsAFailureOnlyIfTheScriptWentOnWithoutItsProgram() {
        ran("python train.py", 0, HOUR, GIB, 137);
        assertThat(completed()).contains("Next time").doesNotContain("SIGKILL");
        ran("bash", 0, HOUR, MIB, 0);
        assertThat(completed()).startsWith("The job exited with code 0, but python train.py was killed by SIGKILL.");
    }

    @Test
    void aTimeoutNamesWhatWasStoppedLast() {
        ran("align", 0, 3000, GIB, 143);
        ran("python call.py", 3000, HOUR - 20, GIB, 143);
        ran("cp", HOUR - 20, HOUR, MIB, 0);
        assertThat(report(Outcome.TIMEOUT, 143))
                .startsWith("The job ran out of time after 60 min, while python call.py was running.");
    }

    @Test
    void manyKindsOfExitDoNotPushOutTheLongestFailure() {
        ran("solver", 0, 2000, GIB, 1);
        for (int i = 0; i < 3 * Exits.MAX_KINDS; i++) {
            ran("tool" + i, 2000, 2001, MIB, 1);
        }
        assertThat(exits.list())
                .hasSize(Exits.MAX_KINDS)
                .map(ProcessExit::command)
                .contains("solver", "tool47");
    }

    @Test
    void anExitAllocatesNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        ProcessFigures process = new ProcessFigures();
        process.exited = true;
        long before = 0;
        for (int i = 0; i < 20_000; i++) {
            before = i == 10_000 ? threads.getCurrentThreadAllocatedBytes() : before;
            process.waitStatus = i % 40 << 8;
            exits.add(process, false, i, i + 1L);
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10_000);
    }
}
