package org.jobtally.testing;

import static org.jobtally.support.Sizes.GIB;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.Gpu;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;

/** GPUs of 80 GiB for a {@link SampleJob}. A used one holds 20 GiB; they draw 60 W idle and 400 W busy. */
final class SampleGpus {
    private SampleGpus() {}

    static NodeRecord addTo(NodeRecord record, double[] busyShares) {
        List<GpuUse> gpus = IntStream.range(0, busyShares.length)
                .mapToObj(index -> gpu(index, busyShares[index], record))
                .toList();
        Usage total = Usage.acrossNodes(gpus.stream().map(GpuUse::usage).toList());
        Usage ofCommand = total.get(Figure.GPUS_USED) > 0
                ? total
                : Usage.UNKNOWN.with(Figure.GPU_IDLE_SECONDS, total.get(Figure.GPU_IDLE_SECONDS));
        CommandUse longest = Collections.max(record.commands(), Comparator.comparingDouble(CommandUse::activeSeconds));
        Timeline timeline = record.timeline();
        return record.withUsage(record.usage().with(total))
                .withGpus(gpus)
                .withCommands(record.commands().stream()
                        .map(use ->
                                use.equals(longest) ? use.withUsage(use.usage().with(ofCommand)) : use)
                        .toList())
                .withTimeline(timeline.withBusyGpus(Collections.nCopies(
                        timeline.busyCpus().size(), Arrays.stream(busyShares).sum())));
    }

    private static GpuUse gpu(int index, double share, NodeRecord record) {
        double seconds = record.elapsedSeconds();
        long bytes = share > 0 ? 20 * GIB : 0;
        return new GpuUse(
                new Gpu(index, "GPU-" + index, "NVIDIA A100", 80 * GIB),
                bytes,
                share * seconds,
                (1 - share) * seconds,
                (60 + 340 * share) * seconds,
                false,
                share > 0,
                null,
                record.end() == null ? new GpuUse.Latest(bytes, null) : null);
    }
}
