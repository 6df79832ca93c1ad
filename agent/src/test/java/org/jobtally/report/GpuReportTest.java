package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Gpu;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class GpuReportTest {
    @Test
    void unusedGpusLeadAndTheAdviceKeepsThoseThatWereUsed() throws IOException {
        JobReport job = SampleJob.python("1")
                .gpus(0.9, 0, 0, 0)
                .with(Figure.CPU_ENERGY_JOULES, 360_000.0)
                .report();

        assertThat(text(job))
                .startsWith("python train.py left 3 of 4 GPUs idle for 60 min.")
                .contains(
                        "1 GPU in place of 4",
                        "given 4 GPUs",
                        "GPU figures are sampled",
                        "an estimated 100 Wh for CPUs");
        assertThat(new ObjectMapper()
                        .readTree(Shown.job(Format.JSON, job))
                        .at("/advice/gpus")
                        .asInt())
                .isOne();
        assertThat(Reports.nodeSummary(SampleJob.python("1").gpus(0.9, 0).record()))
                .contains("left 1 of 2 GPUs idle");
        assertThat(Shown.job(Format.HTML, job)).contains("GPUs busy", "NVIDIA A100");
    }

    @Test
    void aGpuThatWasBarelyUsedIsNeverAdvisedAway() {
        assertThat(gpus(SampleJob.python("1").gpus(0.9, 0.0001))).isNull();
        assertThat(gpus(SampleJob.python("1").gpus(0.9, 0).with(Figure.GPUS_USED, null)))
                .isNull();
        assertThat(gpus(SampleJob.python("1").gpus(0.9, 0).running())).isNull();
        assertThat(gpus(
                        SampleJob.python("1").gpus(0.9, 0, 0).onNode(1, 2),
                        SampleJob.python("1").gpus(0.9, 0.1, 0).onNode(2, 2)))
                .isEqualTo(2);
    }

    @Test
    void aGpuThatWaitsForFullCpusAsksForMoreOfThem() {
        assertThat(text(SampleJob.python("1")
                        .gpus(0.3)
                        .with(Figure.CPUS_ALLOCATED, 2)
                        .report()))
                .startsWith("The GPU waited while python train.py kept its 2 CPUs full: ask for more CPUs.");
        assertThat(text(SampleJob.python("1").gpus(0.3).report()))
                .startsWith("python train.py kept the GPU busy for only 30% of 60 min.")
                .doesNotContain("more CPUs");
    }

    @Test
    void aJobThatNeverTouchesItsGpuIsToldSo() {
        assertThat(text(SampleJob.python("1").gpus(0).report()))
                .startsWith("python train.py ran for 60 min without using the GPU.")
                .contains("no GPU");
    }

    @Test
    void memoryLeadsWhereItIsTheLargerWaste() {
        assertThat(text(SampleJob.python("1").gpus(0.95).report())).startsWith("python train.py wasted");
        assertThat(text(SampleJob.python("1").gpus(0.5).requests(900 * GIB).report()))
                .startsWith("python train.py wasted");
    }

    @Test
    void severalJobsGetTheCountThatFitsThemAll() {
        List<NodeRecord> records = List.of(
                SampleJob.python("1").gpus(1, 0, 0, 0).record(),
                SampleJob.python("2").gpus(0.5, 0.5, 0, 0).record());

        assertThat(Shown.group(Format.TEXT, records).replaceAll("\\s+", " "))
                .startsWith("2 jobs left GPUs idle for 6 h in all, 75% of the time.")
                .contains("2 GPUs in place of 4");
    }

    @Test
    void aFaultIsNamedAndCostsNoMemoryAdvice() {
        NodeRecord record = SampleJob.python("1")
                .with(Figure.GPUS_ALLOCATED, 1)
                .with(Fact.USES_GPUS, true)
                .record()
                .withGpus(List.of(GpuUse.unknown(new Gpu(2, null, null, null), false, "NVML does not start")));

        assertThat(text(Merge.of(List.of(record))))
                .contains("Some figures are unknown for GPU 2: NVML does not start.", "--mem=", "No GPU advice");
    }

    private static Integer gpus(SampleJob... nodes) {
        return AdviceText.of(Merge.of(Stream.of(nodes).map(SampleJob::record).toList())
                        .advice())
                .gpus();
    }

    private static String text(JobReport job) {
        return Shown.job(Format.TEXT, job).replaceAll("\\s+", " ");
    }
}
