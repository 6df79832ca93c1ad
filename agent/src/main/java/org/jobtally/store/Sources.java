package org.jobtally.store;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.RecordKey;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jspecify.annotations.Nullable;

/**
 * Several sources as one. A job's nodes may be spread over them, so a search asks all. Waste would count twice, so it
 * comes from the first that answers. It fails only if every source does, and warns of the others.
 */
public final class Sources implements JobSource {
    private final List<JobSource> sources;
    private final Consumer<String> warnings;
    private final Map<RecordKey, List<JobSource>> holders = new HashMap<>();

    private interface Question {
        /** True if no further source need be asked. */
        boolean ask(JobSource source) throws IOException;
    }

    /** With the one that knows most of the cluster first. */
    public Sources(List<JobSource> sources, Consumer<String> warnings) {
        this.sources = List.copyOf(sources);
        this.warnings = warnings;
    }

    @Override
    public String location() {
        return String.join(" and ", sources.stream().map(JobSource::location).toList());
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        askEach(source -> {
            source.find(id, viewer, new Findings() {
                @Override
                public void record(NodeRecord record) {
                    remember(source, record);
                    findings.record(record);
                }

                @Override
                public void problem(String message) {
                    findings.problem(message);
                }
            });
            return false;
        });
    }

    /** From the first source that holds the record and still has rows of it. */
    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        long[] given = {0};
        IOException failure = null;
        for (JobSource source : holders.getOrDefault(RecordKey.of(record), sources)) {
            try {
                source.processes(record, viewer, row -> {
                    given[0]++;
                    rows.accept(row);
                });
                failure = given[0] > 0 ? null : failure;
            } catch (IOException e) {
                failure = e;
            }
            if (given[0] > 0) {
                break;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        List<WasteTable> answers = new ArrayList<>();
        askEach(source -> {
            answers.add(source.waste(query, viewer, progress));
            if (!source.equals(sources.get(0))) {
                warnings.accept("these figures are from " + source.location() + " alone");
            }
            return true;
        });
        return answers.get(0);
    }

    /** Of each job on each node, the rows that are newest. */
    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        Map<List<String>, List<TaskRow>> newest = new LinkedHashMap<>();
        askEach(source -> {
            Map<List<String>, List<TaskRow>> found = new LinkedHashMap<>();
            source.tasks(
                    id,
                    viewer,
                    row -> found.computeIfAbsent(List.of(row.jobId(), row.node()), unused -> new ArrayList<>())
                            .add(row));
            found.forEach((key, some) -> newest.merge(
                    key, some, (a, b) -> b.get(0).sampledAt().isAfter(a.get(0).sampledAt()) ? b : a));
            return false;
        });
        newest.values().forEach(some -> some.forEach(rows));
    }

    private void remember(JobSource source, NodeRecord record) {
        if (holders.size() < RecordKey.MAX_PER_JOB) {
            holders.computeIfAbsent(RecordKey.of(record), unused -> new ArrayList<>(2))
                    .add(source);
        }
    }

    private void askEach(Question question) throws IOException {
        List<String> failures = new ArrayList<>();
        for (JobSource source : sources) {
            try {
                if (question.ask(source)) {
                    break;
                }
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
            }
        }
        if (failures.size() == sources.size()) {
            throw new IOException(String.join("; ", failures));
        }
        failures.forEach(warnings);
    }
}
