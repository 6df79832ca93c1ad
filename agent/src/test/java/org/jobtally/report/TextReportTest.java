package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.OomVictim;
import org.jobtally.model.Outcome;
import org.jobtally.model.merge.JobReport;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class TextReportTest {
    private static String text(SampleJob job) {
        String text = Shown.job(Format.TEXT, job.report());
        assertThat(text.lines()).allMatch(line -> line.length() <= 80);
        assertThat(text).doesNotContain("null", "NaN", "Infinity", "\u001b");
        return text;
    }

    private static String words(SampleJob job) {
        return text(job).replaceAll("\\s+", " ");
    }

    @Test
    void aRunningJobShowsAKillThatHasHappened() {
        SampleJob job = SampleJob.python("1").running().with(Figure.OOM_KILLS, 1L);
        assertThat(Shown.job(Format.TEXT, job.report()))
                .startsWith("The job ran out of memory at its limit of 8 GiB. The job still runs.")
                .contains("Next time: --mem=16G")
                .doesNotContain("SHARE OF WASTE");
        assertThat(Shown.group(
                        Format.TEXT, List.of(job.record(), SampleJob.python("2").record())))
                .startsWith("1 of 2 jobs ran out of memory.")
                .contains("running (OOM)");
    }

    @Test
    void theAnswerComesFirst() {
        assertThat(text(SampleJob.python("1").with(Figure.CPUS_ALLOCATED, 2)))
                .startsWith("""
                        python train.py wasted 7 GiB for 60 min: 4 processes peaked at 256 MiB each.
                        You requested 8 GiB and needed 1 GiB. Next time: --mem=1300M
                        """)
                .contains("\npython train.py ");
    }

    @Test
    void withNoRequestNothingIsCalledWaste() {
        assertThat(words(SampleJob.python("1").requests(null).with(Fact.SCHEDULER, JobDetails.RUN)))
                .contains("The job needed 1 GiB of memory. Next time: --mem=1300M", "give it to run as --mem")
                .doesNotContain("wasted", "SHARE OF WASTE");
    }

    @Test
    void withNothingKnownItSaysSo() {
        SampleJob job = SampleJob.job("1")
                .idles(0.001)
                .requests(null)
                .with(Figure.PEAK_BYTES, null)
                .with(Figure.PROCESSES, null);
        assertThat(words(job.with(Figure.CPU_SECONDS, null)))
                .contains("peak memory is not known", "unknown or unlimited");
    }

    @Test
    void anOutOfMemoryKillNamesTheVictimAndClaimsNoWaste() {
        SampleJob job = SampleJob.python("1")
                .with("outcome", Outcome.OUT_OF_MEMORY)
                .with("oomVictim", new OomVictim("python", 77, 8 * GIB));
        assertThat(words(job))
                .startsWith("The job ran out of memory at its limit of 8 GiB: the kernel killed python at 8 GiB.")
                .contains("--mem=16G")
                .doesNotContainIgnoringCase("waste")
                .doesNotContain("unused");
    }

    @Test
    void aWholeNodeShowsUnusedMemoryWithoutBlame() {
        assertThat(words(SampleJob.python("1").with(Fact.WHOLE_NODE, true)))
                .contains("whole-node", "7 GiB-hours went unused")
                .doesNotContainIgnoringCase("waste");
    }

    @Test
    void cacheIsShownApartWithWhySacctSaysMore() {
        assertThat(words(SampleJob.python("1")
                        .with(Figure.CACHE_BYTES, 7 * GIB)
                        .with(Figure.CGROUP_PEAK_BYTES, 8 * GIB)))
                .contains(
                        "needed 1 GiB.",
                        "7 GiB of files in its cache",
                        "sacct and seff can count that, and say up to 8 GiB");
    }

    @Test
    void thePeakIsARangeOnlyWhereItsBoundsDifferByOverATenth() {
        assertThat(words(SampleJob.python("1").with(Figure.PEAK_AT_LEAST_BYTES, 940 * MIB)))
                .contains("needed 1 GiB.")
                .doesNotContain("range");
        assertThat(words(SampleJob.python("1").with(Figure.PEAK_AT_LEAST_BYTES, 900 * MIB)))
                .contains("needed 900 MiB to 1 GiB.", "The need is a range");
    }

    @Test
    void aJobThatMostlySatIdleBlamesNoCommand() {
        assertThat(text(SampleJob.python("1").idles(36_000)))
                .startsWith("The job sat idle")
                .contains("(idle)");
    }

    @Test
    void aJobThatUsedItsWholeRequestDidNotSitIdle() {
        assertThat(words(SampleJob.python("1").requests(GIB).idles(1)))
                .startsWith("The job used all the memory that it requested. The largest process was python train.py,");
    }

    @Test
    void cpusAreDrawnBesideMemory() {
        SampleJob job = SampleJob.job("1").runs("load", 1, GIB, 60, 1).runs("solve", 1, GIB, 60, 4);
        String half = " ".repeat(30) + "#".repeat(30) + "\n";
        assertThat(text(job)).contains("CPUS BUSY (given 4 CPUs)\n       4 |" + half, "       0 |" + "#".repeat(60));
        assertThat(Shown.job(Format.HTML, job.report())).contains("Memory in use over time", "CPUs busy over time");
    }

    @Test
    void aRunningJobGivesTheAgeOfItsFigures() {
        assertThat(words(SampleJob.python("1").running())).contains("so far needed", "old (2026-01-05T10:00:00Z)");
    }

    @Test
    void aLongTableKeepsTheLargestProcessInSight() {
        SampleJob job = SampleJob.job("1").runs("spike", 1, 5 * GIB, 0.02, 1);
        IntStream.range(0, 30).forEach(i -> job.runs("tool" + i, 1, MIB, 10, 1));
        assertThat(text(job)).contains("\nspike ", "\n(21 more) ");
    }

    @Test
    void colourChangesNoWords() {
        JobReport job = SampleJob.python("1").report();
        String coloured = Shown.by(out -> Reports.write(Format.TEXT, job, out, true));
        assertThat(coloured).startsWith("\u001b[1m");
        assertThat(coloured.replaceAll("\u001b\\[[\\d;]*m", "")).isEqualTo(Shown.job(Format.TEXT, job));
    }
}
