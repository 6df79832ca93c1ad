package org.jobtally.model.merge;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.RecordKey;
import org.jobtally.model.State;
import org.jobtally.model.Timeline;
import org.jobtally.model.advice.Advisor;
import org.jobtally.model.advice.Reason;
import org.jobtally.support.Amounts;

/**
 * Collects what sources find for one id, and chooses the jobs that it means. To bound its memory it thins all records
 * alike as they grow many: timelines get coarser, and the least wasteful commands fold into {@code other}.
 */
public final class FoundJobs implements Findings {
    /** Over all records, as is the next. */
    private static final int MAX_COMMANDS = 150_000;

    private static final int MAX_TIMELINE_VALUES = 1_000_000;
    /** Later ones are not named. */
    private static final int MAX_PROBLEMS = 100;
    /** A timeline that would get coarser is left out. */
    private static final int FEWEST_BUCKETS = 16;
    /** An id that comes again after this long has wrapped around. */
    private static final Duration REUSE_GAP = Duration.ofDays(7);

    private static final Comparator<String> BY_NUMBER =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private final JobId id;
    private final Predicate<NodeRecord> wanted;
    private final int searches;
    private final Map<RecordKey, NodeRecord> records = new HashMap<>();
    private final Set<String> problems = new LinkedHashSet<>();
    private int mostCommands = 1024;
    private int mostBuckets = 512;
    private long heldCommands;
    private long heldTimelineValues;

    public FoundJobs(JobId id) {
        this(id, record -> true, 1);
    }

    /** {@code searches} is how many like it are held at once, and so share the bounds on memory. */
    public FoundJobs(JobId id, Predicate<NodeRecord> wanted, int searches) {
        this.id = id;
        this.wanted = wanted;
        this.searches = searches;
    }

    /** Of two copies of a record, the later is kept. */
    @Override
    public void record(NodeRecord record) {
        if (!id.isOn(record.cluster()) || !wanted.test(record) || !Plausibility.check(record, this)) {
            return;
        }
        RecordKey key = RecordKey.of(record);
        NodeRecord held = records.get(key);
        if (held == null && records.size() >= RecordKey.MAX_PER_JOB) {
            problems.add(
                    "only the first " + Amounts.count(RecordKey.MAX_PER_JOB) + " records of job " + id + " were read");
        } else if (held == null || (held.state() == State.RUNNING && isLater(record, held))) {
            records.put(key, thinned(record));
            thinWhileTooLarge();
        }
    }

    @Override
    public void problem(String message) {
        if (problems.size() < MAX_PROBLEMS) {
            problems.add(message);
        }
    }

    public List<String> problems() {
        return List.copyOf(problems);
    }

    /** The reports of {@link #attempts}; none if nothing was found. */
    public List<JobReport> reports() {
        List<Attempt> attempts = attempts();
        // A lone task stands for all that were asked for.
        long missing = attempts.size() == 1 ? missingJobs() : 0;
        Reason absent = missing > 0 ? Reason.Kind.MISSING_JOBS.of((double) missing) : null;
        return attempts.stream()
                .map(attempt -> new Merge(attempt.records(), problemsOf(attempt)).report(absent))
                .toList();
    }

    /** At least this many of the jobs that the id means have no record. */
    long missingJobs() {
        List<Attempt> found = attempts();
        if (found.isEmpty() || !id.tasks().isEmpty()) {
            return Math.max(0, Math.max(1, id.taskCount()) - found.size());
        }
        if (!id.text().equals(found.get(0).details().arrayJobId())) {
            return 0;
        }
        int size = found.stream()
                .flatMap(attempt -> attempt.records().stream())
                .mapToInt(Advisor::arraySize)
                .max()
                .orElseThrow();
        // Where no record has the size: the task that Slurm starts last keeps the array's own id.
        boolean lacksLast = size == 0
                && found.get(0).details().scheduler().equals("slurm")
                && found.stream().noneMatch(this::isExact);
        return Math.max(size - found.size(), lacksLast ? 1 : 0);
    }

    /** The newest run of the job; or of each task of the array, or each component, in the order of their ids. */
    public List<Attempt> attempts() {
        Map<List<String>, List<NodeRecord>> byJob = new HashMap<>();
        for (NodeRecord record : records.values()) {
            byJob.computeIfAbsent(List.of(record.cluster(), record.jobId()), unused -> new ArrayList<>())
                    .add(record);
        }
        List<Attempt> newest = byJob.values().stream()
                .map(job -> Collections.max(Attempt.group(job), Attempt.BY_AGE))
                .sorted(Attempt.BY_AGE.thenComparing(attempt -> attempt.first().jobId()))
                .toList();
        if (newest.size() <= 1) {
            return newest;
        }
        Attempt anchor = anchor(newest);
        if (isExact(anchor) && !isMember(anchor)) {
            return List.of(anchor);
        }
        Map<String, Attempt> members = new TreeMap<>(BY_NUMBER);
        for (Attempt attempt : newest) {
            if (Objects.equals(attempt.uid(), anchor.uid())
                    && attempt.first().cluster().equals(anchor.first().cluster())
                    && isMember(attempt) == isMember(anchor)) {
                members.merge(
                        JobId.displayOf(attempt.first().jobId(), attempt.details()), attempt, FoundJobs::rightful);
            }
        }
        return List.copyOf(members.values());
    }

    /** A record that could not be read concerns one job of several only if that job may lack a node. */
    public List<String> problemsOf(Attempt attempt) {
        boolean alone = records.size() == attempt.records().size() || !isMember(attempt);
        Integer nodeCount = attempt.details().nodeCount();
        return alone || (nodeCount != null && attempt.records().size() < nodeCount) ? problems() : List.of();
    }

    /** A job's array is its owner's claim, and its own id is not. So the job with this very id says who is meant. */
    private Attempt anchor(List<Attempt> oldestFirst) {
        Attempt newest = oldestFirst.get(oldestFirst.size() - 1);
        return oldestFirst.stream()
                .filter(attempt -> isExact(attempt)
                        && Duration.between(attempt.start(), newest.start()).compareTo(REUSE_GAP) < 0)
                .max(Attempt.BY_AGE)
                .orElse(newest);
    }

    /** A job that an array's task submits inherits the task's variables, and has a higher id than the task. */
    private static Attempt rightful(Attempt older, Attempt newer) {
        boolean reused =
                Duration.between(older.first().sampledAt(), newer.start()).compareTo(REUSE_GAP) >= 0;
        return !reused && BY_NUMBER.compare(older.first().jobId(), newer.first().jobId()) < 0 ? older : newer;
    }

    private boolean isExact(Attempt attempt) {
        return attempt.first().jobId().equals(id.text());
    }

    private boolean isMember(Attempt attempt) {
        JobDetails details = attempt.details();
        return id.key().equals(details.arrayJobId()) || id.key().equals(details.hetJobId());
    }

    private static boolean isLater(NodeRecord record, NodeRecord running) {
        return record.state() == State.ENDED || record.elapsedSeconds() > running.elapsedSeconds();
    }

    private void thinWhileTooLarge() {
        while (holdsTooManyCommands() || holdsTooManyTimelineValues()) {
            mostCommands /= holdsTooManyCommands() ? 2 : 1;
            mostBuckets /= holdsTooManyTimelineValues() ? 2 : 1;
            heldCommands = 0;
            heldTimelineValues = 0;
            records.replaceAll((key, record) -> thinned(record));
        }
    }

    private boolean holdsTooManyCommands() {
        return heldCommands * searches > MAX_COMMANDS && mostCommands > 2;
    }

    private boolean holdsTooManyTimelineValues() {
        return heldTimelineValues * searches > MAX_TIMELINE_VALUES;
    }

    private NodeRecord thinned(NodeRecord whole) {
        NodeRecord record = whole;
        if (record.commands().size() > mostCommands) {
            record = record.withCommands(Commands.atMost(mostCommands, record.commands()));
        }
        Timeline timeline = record.timeline();
        if (timeline != null
                && (mostBuckets < FEWEST_BUCKETS || timeline.usedBytes().size() > mostBuckets)) {
            timeline = mostBuckets < FEWEST_BUCKETS ? null : Timelines.merge(List.of(record), mostBuckets);
            record = record.withTimeline(timeline);
        }
        heldCommands += record.commands().size();
        if (timeline != null) {
            heldTimelineValues +=
                    timeline.usedBytes().size() + timeline.busyCpus().size();
            for (Timeline.Series series : timeline.commands()) {
                heldTimelineValues += series.rssBytes().size();
            }
        }
        return record;
    }
}
