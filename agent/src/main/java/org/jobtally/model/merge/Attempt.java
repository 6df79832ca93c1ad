package org.jobtally.model.merge;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jspecify.annotations.Nullable;

/**
 * The records of one run of a job. Ids are requeued and reused, and each node sees its own start, so records belong
 * together by cluster, id, owner, attempt and nearness in time.
 */
public record Attempt(List<NodeRecord> records) {
    /** Nodes start a job at slightly different times, and their clocks differ. */
    private static final Duration NEAR = Duration.ofMinutes(1);

    private static final Duration CLOCK_SKEW = Duration.ofSeconds(5);

    static final Comparator<Attempt> BY_AGE = Comparator.comparing(Attempt::start)
            .thenComparingInt(attempt -> attempt.first().attempt());

    /** Sorts the records of one cluster and id into their runs. */
    public static List<Attempt> group(Collection<NodeRecord> records) {
        List<Run> runs = new ArrayList<>();
        for (NodeRecord record : records.stream()
                .sorted(Comparator.comparing(NodeRecord::start).thenComparing(NodeRecord::node))
                .toList()) {
            int at = runs.size() - 1;
            while (at >= 0 && !runs.get(at).isLike(record)) {
                at--;
            }
            if (at < 0 || !runs.get(at).spans(record)) {
                at = runs.size();
                runs.add(new Run(record));
            }
            runs.get(at).add(record);
        }
        return runs.stream().map(run -> new Attempt(List.copyOf(run.records))).toList();
    }

    public NodeRecord first() {
        return records.get(0);
    }

    Instant start() {
        return first().start();
    }

    @Nullable
    Long uid() {
        return Totals.any(records, NodeRecord::uid);
    }

    /** The details of a node that knows of the job's array or other components, if any does. */
    JobDetails details() {
        return records.stream()
                .map(NodeRecord::details)
                .filter(details -> details.arrayJobId() != null || details.hetJobId() != null)
                .findFirst()
                .orElse(first().details());
    }

    private static final class Run {
        final List<NodeRecord> records = new ArrayList<>();
        final Set<String> nodes = new HashSet<>();
        NodeRecord longest;

        @Nullable
        Long uid;

        Run(NodeRecord first) {
            longest = first;
        }

        boolean isLike(NodeRecord record) {
            return record.attempt() == longest.attempt()
                    && (uid == null || record.uid() == null || uid.equals(record.uid()));
        }

        boolean spans(NodeRecord record) {
            boolean running = longest.state() == State.RUNNING;
            Instant end = longest.sampledAt();
            if (!nodes.contains(record.node())) {
                // While nodes are missing, the one that ran throughout may be among them.
                int expected = Objects.requireNonNullElse(longest.details().nodeCount(), 0);
                boolean awaited =
                        nodes.size() < expected && sameNodeList(record) && !isLater(record, end, Duration.ofDays(1));
                return expected != 1 && (running || awaited || !isLater(record, end, NEAR));
            }
            // A node comes twice in one run only if another node ran on meanwhile.
            return !longest.node().equals(record.node())
                    && (running
                            || (record.start().isBefore(end)
                                    && Duration.between(end, record.sampledAt()).compareTo(CLOCK_SKEW) <= 0));
        }

        private boolean sameNodeList(NodeRecord record) {
            String nodeList = longest.details().nodeList();
            return nodeList != null && nodeList.equals(record.details().nodeList());
        }

        private static boolean isLater(NodeRecord record, Instant end, Duration slack) {
            return Duration.between(end, record.start()).compareTo(slack) > 0;
        }

        void add(NodeRecord record) {
            records.add(record);
            nodes.add(record.node());
            uid = uid != null ? uid : record.uid();
            if (longest.state() == State.ENDED
                    && (record.state() == State.RUNNING || record.sampledAt().isAfter(longest.sampledAt()))) {
                longest = record;
            }
        }
    }
}
