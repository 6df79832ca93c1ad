package org.jobtally.model.history;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.history.GroupAdvice.Caveat;
import org.jobtally.model.history.PastRun.Result;
import org.jobtally.support.Amounts;
import org.jspecify.annotations.Nullable;

/** Earlier runs by owner and group. */
public final class History {
    /** These two fit the launcher's heap. */
    public static final int MAX_RUNS = 1_200_000;

    public static final int MAX_GROUPS = 50_000;

    /** From this many runs on, under 1% of later ones outgrow the advice. */
    private static final int ENOUGH_RUNS = 10;

    private static final int LATEST_RUNS = 3;
    private static final double GROWTH = 1.05;

    private record Owned(@Nullable String user, String group) {}

    private record Members(Grouping.Group group, List<PastRun> runs, GpuCount gpus) {}

    private final long floorBytes;
    private final Map<Owned, Members> groups = new HashMap<>();
    private int rows;
    private int ungroupedRuns;

    /** @param floorBytes the least memory to advise */
    public History(long floorBytes) {
        this.floorBytes = floorBytes;
    }

    /** Throws {@link IllegalArgumentException} past a bound, with a line for the user. */
    public void add(JobRow row) {
        JobRow.Naming naming = row.naming();
        String group = naming.group();
        if (group == null) {
            ungroupedRuns++;
            return;
        }
        String user = row.user() != null ? row.user() : Objects.toString(row.uid(), null);
        Members members = groups.computeIfAbsent(
                new Owned(user, group),
                unused -> new Members(
                        new Grouping.Group(group, Grouping.originOf(naming)), new ArrayList<>(), new GpuCount()));
        List<PastRun> runs = members.runs();
        if (++rows > MAX_RUNS || groups.size() > MAX_GROUPS) {
            throw new IllegalArgumentException("there are over " + Amounts.count(MAX_RUNS, "run") + " or "
                    + Amounts.count(MAX_GROUPS, "group") + "; name some groups, or give --since");
        }
        ResourceRequest request = ResourceRequest.of(row);
        ResourceRequest previous =
                runs.isEmpty() ? request : runs.get(runs.size() - 1).request();
        PastRun run = PastRun.of(row, request.equals(previous) ? previous : request);
        runs.add(run);
        members.gpus().add(row, run);
    }

    /** The runs whose names say nothing of what they ran. */
    public int ungroupedRuns() {
        return ungroupedRuns;
    }

    /** With the most at stake first. */
    public List<GroupAdvice> advice() {
        return advice(null);
    }

    /** In place of that request; or, for null, of what the latest runs asked for. */
    public List<GroupAdvice> advice(@Nullable ResourceRequest request) {
        return groups.entrySet().stream()
                .map(group -> advice(group.getKey().user(), group.getValue(), request))
                .sorted(Comparator.comparingDouble((GroupAdvice advice) -> -advice.stakeByteSeconds())
                        .thenComparing(advice -> advice.group().name())
                        .thenComparing(advice -> String.valueOf(advice.user())))
                .toList();
    }

    public Backtest backtest() {
        Backtest sum = Backtest.NONE;
        for (Members members : groups.values()) {
            sum = sum.plus(inOrder(members.runs()), new Sizer(floorBytes));
        }
        return sum;
    }

    private static List<PastRun> inOrder(List<PastRun> runs) {
        runs.sort(Comparator.comparingDouble(PastRun::startSeconds).thenComparingInt(PastRun::id));
        List<PastRun> distinct = new ArrayList<>(runs.size());
        for (PastRun run : runs) {
            if (distinct.isEmpty() || !run.equals(distinct.get(distinct.size() - 1))) {
                distinct.add(run);
            }
        }
        return distinct;
    }

    private GroupAdvice advice(@Nullable String user, Members members, @Nullable ResourceRequest request) {
        List<PastRun> runs = inOrder(members.runs());
        Sizer sizer = new Sizer(floorBytes);
        runs.forEach(sizer::add);
        ResourceRequest asked = request != null ? request : usualRequest(runs, sizer);
        ResourceRequest next = sizer.next(asked);
        double freed = 0;
        double lost = 0;
        for (PastRun run : runs) {
            long bytes = run.request().bytes();
            if (run.result() == Result.OUT_OF_MEMORY || run.result() == Result.TIMEOUT) {
                lost += bytes * run.nodeSeconds();
            } else if (bytes > 0 && next.bytes() > 0 && next.bytes() != asked.bytes()) {
                freed += (bytes - next.bytes()) * run.nodeSeconds();
            }
        }
        List<PastRun> whole =
                runs.stream().filter(run -> run.result() == Result.WHOLE).toList();
        return new GroupAdvice(
                user,
                members.group(),
                new GroupAdvice.RunCounts(
                        whole.size(),
                        count(runs, Result.PARTIAL),
                        count(runs, Result.OUT_OF_MEMORY),
                        count(runs, Result.TIMEOUT)),
                asked,
                next,
                members.gpus().next(),
                range(whole, run -> (double) run.bytes()),
                range(whole, PastRun::runSeconds),
                Math.max(0, freed) + lost,
                caveats(whole, sizer));
    }

    /** A request that differs from run to run cannot stay, unless there is nothing to put in its place. */
    private static ResourceRequest usualRequest(List<PastRun> runs, Sizer sizer) {
        ResourceRequest latest = runs.get(runs.size() - 1).request();
        return sizer.runs() < Spread.LEAST_RUNS
                ? latest
                : latest(runs).stream().map(PastRun::request).reduce(latest, ResourceRequest::sharedWith);
    }

    private static Set<Caveat> caveats(List<PastRun> whole, Sizer sizer) {
        Set<Caveat> caveats = EnumSet.noneOf(Caveat.class);
        if (whole.size() < ENOUGH_RUNS) {
            caveats.add(whole.size() < Spread.LEAST_RUNS ? Caveat.TOO_FEW_RUNS : Caveat.FEW_RUNS);
        }
        if (whole.size() > LATEST_RUNS + 1) {
            long earlier = whole.subList(0, whole.size() / 2).stream()
                    .mapToLong(PastRun::bytes)
                    .max()
                    .orElseThrow();
            if (latest(whole).stream().allMatch(run -> run.bytes() > GROWTH * earlier)) {
                caveats.add(Caveat.GROWING);
            }
        }
        if (sizer.memory.hasOpenKill()) {
            caveats.add(Caveat.OPEN_MEMORY_KILL);
        }
        if (sizer.time.hasOpenKill()) {
            caveats.add(Caveat.OPEN_TIMEOUT);
        }
        return caveats;
    }

    private static List<PastRun> latest(List<PastRun> runs) {
        return runs.subList(runs.size() - LATEST_RUNS, runs.size());
    }

    private static int count(List<PastRun> runs, Result result) {
        return (int) runs.stream().filter(run -> run.result() == result).count();
    }

    private static GroupAdvice.@Nullable Range range(List<PastRun> runs, ToDoubleFunction<PastRun> figure) {
        double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
        return sorted.length == 0
                ? null
                : new GroupAdvice.Range(sorted[0], sorted[sorted.length / 2], sorted[sorted.length - 1]);
    }
}
