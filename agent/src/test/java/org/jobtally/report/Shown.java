package org.jobtally.report;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobtally.model.Figure;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTally;
import org.jobtally.support.Sizes;
import org.jobtally.testing.SampleJob;

/** Reports as strings, and the samples that several tests show. */
final class Shown {
    interface Writer {
        void write(OutputStream out) throws IOException;
    }

    private Shown() {}

    static String by(Writer writer) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            writer.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toString(StandardCharsets.UTF_8);
    }

    static String job(Format format, JobReport job) {
        return by(out -> Reports.write(format, job, out, false));
    }

    /** The first record's job, all the records as a group, and each ranking of them. */
    static List<String> everyReport(Format format, List<NodeRecord> records) {
        List<String> shown = new ArrayList<>();
        shown.add(job(
                format,
                Merge.of(records.stream()
                        .filter(record -> record.jobId().equals(records.get(0).jobId()))
                        .toList())));
        shown.add(group(format, records));
        Stream.of(WasteQuery.By.values()).forEach(by -> shown.add(waste(format, by, records)));
        return shown;
    }

    static String group(Format format, List<NodeRecord> records) {
        Map<String, FoundJobs> found = new LinkedHashMap<>();
        records.forEach(record -> found.computeIfAbsent(record.jobId(), id -> new FoundJobs(JobId.parse(id)))
                .record(record));
        return by(out -> Reports.write(format, GroupReport.of(List.copyOf(found.values())), out, false));
    }

    static String waste(Format format, WasteQuery.By by, List<NodeRecord> records) {
        WasteTally tally = new WasteTally(new WasteQuery(by, null, 20), Viewer.ALL, Progress.NONE);
        records.forEach(tally::record);
        return by(out -> Reports.write(format, tally.table(), out, false));
    }

    static String processes(Format format, String command) {
        ProcessFigures process = new ProcessFigures();
        process.pid = 4242;
        process.ppid = 4200;
        process.uid = 1001;
        process.step = "batch";
        process.command = command;
        process.processName = command;
        process.script = "train.py";
        process.elapsedNanos = 12_500_000_000L;
        process.userNanos = 11_000_000_000L;
        process.systemNanos = 200_000;
        process.peakRssBytes = 270 * Sizes.MIB;
        process.peakVmBytes = Sizes.GIB;
        process.threads = 2;
        return by(out -> {
            ProcessList list = new ProcessList(format, out);
            list.accept(process.toRow("hpc", "4211", 0, "n1", SampleJob.START));
            process.seq = 1;
            process.exited = true;
            process.waitStatus = 9;
            process.hasActivity = true;
            list.accept(process.toRow("hpc", "4211", 0, "n1", SampleJob.START));
        });
    }

    /** A job on two nodes, and then four tasks of an array that end in different ways. */
    static List<NodeRecord> cluster() {
        long gib = Sizes.GIB;
        return Stream.of(
                        SampleJob.job("4211")
                                .runs("sort", 200, 2 * Sizes.MIB, 300, 1)
                                .runs("python", 4, gib / 4, 3000, 2, "train.py", "score.py")
                                .idles(300)
                                .with(Figure.CACHE_BYTES, 5 * gib)
                                .with(Figure.CGROUP_PEAK_BYTES, 6 * gib)
                                .with(Figure.SWAP_PEAK_BYTES, gib / 8)
                                .onNode(1, 2),
                        SampleJob.job("4211")
                                .runs("python", 4, 3 * gib / 4, 2400, 2, "train.py")
                                .startsAfter(300)
                                .onNode(2, 2),
                        SampleJob.python("101").inArray("100", 0),
                        SampleJob.job("102")
                                .runs("R", 1, 2 * gib, 7200, 1)
                                .inArray("100", 1)
                                .ownedBy(1002, "bob")
                                .with("incompleteReasons", List.of("up to 3 exit records were lost"))
                                .with("lostRecords", 3L),
                        SampleJob.python("103")
                                .inArray("100", 2)
                                .with("outcome", Outcome.FAILED)
                                .with("exitCode", 1),
                        SampleJob.python("100").inArray("100", 3).requests(null))
                .map(SampleJob::record)
                .toList();
    }
}
