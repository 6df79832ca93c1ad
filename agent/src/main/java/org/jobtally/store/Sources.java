package org.jobtally.store;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** Several sources as one. A job's nodes may be spread over them, and one record may be in several. */
public final class Sources implements JobSource {
    private final List<JobSource> local;
    private final List<JobSource> shared;
    private final List<JobSource> all;

    /** Null in an agent, whose client would never see them. */
    private final @Nullable Consumer<String> warnings;

    /** Those that failed a command's search, which it does not wait for again. */
    private final Set<JobSource> down = new HashSet<>();

    private interface Query<T> {
        T ask(JobSource source) throws IOException;
    }

    private Sources(List<JobSource> local, List<JobSource> shared, @Nullable Consumer<String> warnings) {
        this.local = List.copyOf(local);
        this.shared = List.copyOf(shared);
        this.all = Stream.concat(local.stream(), shared.stream()).toList();
        this.warnings = warnings;
    }

    /** With the one that knows most of the cluster first. A source that fails is a warning, if another answers. */
    public static Sources ofCommand(List<JobSource> sources, Consumer<String> warnings) {
        return new Sources(List.of(), sources, warnings);
    }

    /**
     * A source that fails is a problem of the report.
     *
     * @param local the running jobs, then this node's store; none on a login node
     * @param shared the cluster's records. They are not asked about a job that ran on this node alone, so their outage
     *     never delays its report.
     */
    public static Sources ofAgent(List<JobSource> local, List<JobSource> shared) {
        return new Sources(local, shared, null);
    }

    public List<String> locations() {
        return all.stream().map(JobSource::location).toList();
    }

    @Override
    public String location() {
        return String.join(" and ", locations());
    }

    /** If a source fails and no other has the job, it fails: the job may well exist. */
    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        Set<Boolean> partOfMore = new HashSet<>();
        Findings noted = Findings.of(
                record -> {
                    partOfMore.add(isPartOfMore(record.details()));
                    findings.record(record);
                },
                findings::problem);
        List<String> failures = new ArrayList<>();
        for (List<JobSource> sources : List.of(local, shared)) {
            for (JobSource source : sources) {
                try {
                    source.find(id, viewer, noted);
                } catch (IOException e) {
                    if (warnings != null) {
                        down.add(source);
                    }
                    failures.add(String.valueOf(e.getMessage()));
                }
            }
            if (partOfMore.equals(Set.of(false))) {
                break;
            }
        }
        if (partOfMore.isEmpty() && !failures.isEmpty()) {
            throw failure(failures);
        }
        failures.forEach(warnings != null ? warnings : findings::problem);
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        boolean[] begun = {false};
        Findings noted = Findings.of(
                record -> {
                    begun[0] = true;
                    findings.record(record);
                },
                findings::problem);
        askFirst(() -> begun[0], source -> {
            source.scan(filter, viewer, noted);
            return true;
        });
    }

    /** From every source, so a record may come twice. A compute node answers for itself alone. */
    @Override
    public void running(long uid, Viewer viewer, Findings findings) {
        for (JobSource source : local.isEmpty() ? shared : local) {
            try {
                source.running(uid, viewer, findings);
            } catch (IOException e) {
                findings.problem(String.valueOf(e.getMessage()));
            }
        }
    }

    @Override
    public Optional<JobSource> ownNode() {
        return local.isEmpty() ? Optional.empty() : Optional.of(ofAgent(local, List.of()));
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        return askFirst(() -> false, source -> source.waste(query, viewer, progress));
    }

    /** From the first source that has any. */
    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        boolean[] begun = {false};
        List<String> failures = new ArrayList<>();
        boolean noneYet = false;
        for (JobSource source : all) {
            if (down.contains(source)) {
                continue;
            }
            try {
                source.processes(record, viewer, rows.andThen(row -> begun[0] = true));
                // Only a running job's own node can answer; the other sources rightly fail.
                noneYet = record.state() == State.RUNNING;
            } catch (IOException e) {
                if (begun[0]) {
                    throw e;
                }
                failures.add(String.valueOf(e.getMessage()));
            }
            if (begun[0]) {
                return;
            }
        }
        if (!failures.isEmpty() && !noneYet) {
            throw failure(failures);
        }
    }

    /** Of each job on each node, the rows that are newest. A compute node answers for itself alone. */
    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        Map<List<String>, List<TaskRow>> newest = new LinkedHashMap<>();
        List<String> failures = new ArrayList<>();
        for (JobSource source : local.isEmpty() ? shared : local) {
            Map<List<String>, List<TaskRow>> found = new LinkedHashMap<>();
            try {
                source.tasks(
                        id,
                        viewer,
                        row -> found.computeIfAbsent(List.of(row.jobId(), row.node()), unused -> new ArrayList<>())
                                .add(row));
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
            }
            found.forEach((key, some) -> newest.merge(
                    key, some, (a, b) -> b.get(0).sampledAt().isAfter(a.get(0).sampledAt()) ? b : a));
        }
        if (newest.isEmpty() && !failures.isEmpty()) {
            throw failure(failures);
        }
        failures.forEach(warnings != null ? warnings : Log::warn);
        newest.values().forEach(some -> some.forEach(rows));
    }

    /**
     * Jobs would count twice if two sources gave their history, so it comes from the first that answers. An agent cannot
     * say that an answer is partial, so it tries one source, and the command asks again for the node's own jobs.
     */
    private <T> T askFirst(BooleanSupplier tooLateForAnother, Query<T> query) throws IOException {
        List<String> failures = new ArrayList<>();
        List<JobSource> sources =
                new ArrayList<>(shared.isEmpty() ? local.subList(local.size() - 1, local.size()) : shared);
        for (int i = 0; i < sources.size(); i++) {
            JobSource source = sources.get(i);
            try {
                T answer = query.ask(source);
                if (warnings != null && !failures.isEmpty()) {
                    failures.stream().distinct().forEach(warnings);
                    warnings.accept("these figures are from " + source.location() + " alone");
                }
                return answer;
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
                if (warnings == null || tooLateForAnother.getAsBoolean()) {
                    break;
                }
                source.ownNode().ifPresent(sources::add);
            }
        }
        throw failure(failures);
    }

    private static boolean isPartOfMore(JobDetails details) {
        return Objects.requireNonNullElse(details.nodeCount(), 1) > 1
                || details.arrayJobId() != null
                || details.hetJobId() != null;
    }

    private static IOException failure(List<String> failures) {
        return new IOException(String.join("; ", new LinkedHashSet<>(failures)));
    }
}
