package org.jobtally.server.api;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jspecify.annotations.Nullable;

/**
 * Everything that this agent can answer from, as one source.
 *
 * @param here the running jobs, then this node's store; none on a login node
 * @param elsewhere the cluster's records, best for rankings first. They are not asked about a job that ran here alone,
 *     so their outage never delays its report.
 */
public record KnownJobs(List<JobSource> here, List<JobSource> elsewhere) implements JobSource {

    /** Passes findings on, and notes whether they can be all that there is. */
    private static final class Seen implements Findings {
        private final Findings findings;
        boolean any;
        boolean partOfMore;

        Seen(Findings findings) {
            this.findings = findings;
        }

        @Override
        public void record(NodeRecord record) {
            JobDetails details = record.details();
            any = true;
            partOfMore |= Objects.requireNonNullElse(details.nodeCount(), 1) > 1
                    || details.arrayJobId() != null
                    || details.hetJobId() != null;
            findings.record(record);
        }

        @Override
        public void problem(String message) {
            findings.problem(message);
        }
    }

    public List<String> locations() {
        return all().stream().map(JobSource::location).toList();
    }

    @Override
    public String location() {
        return String.join(", ", locations());
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        Seen seen = new Seen(findings);
        List<IOException> failures = new ArrayList<>();
        findIn(here, id, viewer, seen, failures);
        if (!seen.any || seen.partOfMore) {
            findIn(elsewhere, id, viewer, seen, failures);
        }
        if (!seen.any && !failures.isEmpty()) {
            throw failures.get(0);
        }
        failures.forEach(failure -> findings.problem(String.valueOf(failure.getMessage())));
    }

    /** From the first source that has any. */
    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        boolean[] any = {false};
        IOException failure = null;
        for (JobSource source : all()) {
            try {
                source.processes(record, viewer, row -> {
                    any[0] = true;
                    rows.accept(row);
                });
            } catch (IOException e) {
                if (any[0]) {
                    throw e;
                }
                // Of a job that runs here, the other places rightly have no rows.
                if (record.state() == State.ENDED || here.isEmpty() || source.equals(here.get(0))) {
                    failure = e;
                }
            }
            if (any[0]) {
                return;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        return (elsewhere.isEmpty() ? here.get(here.size() - 1) : elsewhere.get(0)).waste(query, viewer, progress);
    }

    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        for (JobSource source : here.isEmpty() ? elsewhere : here) {
            source.tasks(id, viewer, rows);
        }
    }

    private List<JobSource> all() {
        return Stream.concat(here.stream(), elsewhere.stream()).toList();
    }

    private static void findIn(
            List<JobSource> sources, JobId id, Viewer viewer, Seen seen, List<IOException> failures) {
        for (JobSource source : sources) {
            try {
                source.find(id, viewer, seen);
            } catch (IOException e) {
                failures.add(e);
            }
        }
    }
}
