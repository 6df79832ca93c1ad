package org.jobtally.report.history;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleFunction;
import org.jobtally.model.history.Backtest;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.model.history.GroupAdvice.Caveat;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.model.history.Sizer;
import org.jobtally.report.Page;
import org.jobtally.report.Page.Tone;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Json;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** What to request for each group, for people and as JSON. */
public final class AdvicePage {
    private static final int SCHEMA = 1;
    private static final int MOST_NAMED_GROUPS = 10;
    private static final int FAR_MEMORY = 2;
    private static final int FAR_TIME = 4;

    private AdvicePage() {}

    public static void writeJson(
            List<GroupAdvice> groups, int ungroupedRuns, @Nullable Backtest backtest, OutputStream out)
            throws IOException {
        Map<String, Object> object = new LinkedHashMap<>();
        object.put("schema", SCHEMA);
        object.put("groups", groups);
        object.put("ungrouped_runs", ungroupedRuns);
        if (backtest != null) {
            object.put("backtest", backtest);
        }
        Json.writePretty(object, value -> value instanceof GroupAdvice advice ? GroupText.of(advice) : value, out);
    }

    public static void write(Page page, List<GroupAdvice> groups) {
        boolean namesOwners = groups.stream().map(GroupAdvice::user).distinct().count() > 1;
        List<String> tooFew = new ArrayList<>();
        for (GroupAdvice advice : groups) {
            String name = advice.group().name() + (namesOwners ? " of " + advice.user() : "");
            if (advice.caveats().contains(Caveat.TOO_FEW_RUNS) && advice.next().equals(advice.asked())) {
                tooFew.add(name);
                continue;
            }
            page.section(name);
            page.say(
                    Tone.STRONG,
                    name + ": " + Amounts.count(advice.runs().all(), "run")
                            + (advice.stakeByteSeconds() > 0
                                    ? ", " + Amounts.byteSeconds(advice.stakeByteSeconds()) + " at stake"
                                    : ""));
            List<String> options = GroupText.of(advice).options();
            if (options.isEmpty()) {
                page.say(Tone.PLAIN, spread(advice) + (advice.gpus() == null ? " Keep the request." : ""));
            } else {
                page.advise(spread(advice), String.join(" ", options));
            }
            GroupText.warnings(advice).forEach(note -> page.say(Tone.QUIET, note));
        }
        if (!tooFew.isEmpty()) {
            int more = tooFew.size() - MOST_NAMED_GROUPS;
            page.section("Too few runs");
            page.say(
                    Tone.PLAIN,
                    "Too few runs, since advice takes 3 that completed: "
                            + String.join(", ", more > 0 ? tooFew.subList(0, MOST_NAMED_GROUPS) : tooFew)
                            + (more > 0 ? " and " + Amounts.count(more) + " more." : "."));
        }
    }

    /** Lines to paste into a batch script, of which all others are comments. */
    public static String scriptLines(GroupAdvice advice) {
        List<String> options = GroupText.of(advice).options();
        StringBuilder lines = new StringBuilder();
        lines.append(comment(
                "#", advice.group().name() + ": " + Amounts.count(advice.runs().all(), "run") + ". " + spread(advice)));
        GroupText.warnings(advice).forEach(note -> lines.append(comment("#", note)));
        options.forEach(option -> lines.append("#SBATCH ").append(option).append('\n'));
        return lines + (options.isEmpty() ? "# No line to change.\n" : "");
    }

    /** One line if the request is far above the group's history, and else nothing. */
    public static String hint(String group, Sizer sizer, ResourceRequest asked) {
        ResourceRequest next = sizer.next(asked);
        boolean far = asked.bytes() >= Math.max(FAR_MEMORY * next.bytes(), next.bytes() + Sizes.GIB)
                || asked.seconds() >= Math.max(FAR_TIME * next.seconds(), next.seconds() + 3600);
        return !far
                ? ""
                : comment(
                        "jobtally:",
                        "this asks for far more than " + Amounts.count(sizer.runs(), "run") + " of " + group
                                + " needed. Next time: "
                                + String.join(
                                        " ", GroupText.Changes.of(asked, next).options()));
    }

    public static void write(Page page, Backtest backtest) {
        page.section("Backtest");
        double before = backtest.unusedAsRequestedByteSeconds();
        double saved = before - backtest.unusedByteSeconds();
        page.say(
                Tone.STRONG,
                "Backtest: over " + Amounts.count(backtest.runs(), "completed run") + ", the advice would have "
                        + (saved < 0 ? "cost " : "saved ") + Amounts.byteSeconds(Math.abs(saved)) + " and killed "
                        + Amounts.count(backtest.killed(), "run") + " for memory, and "
                        + Amounts.count(backtest.timedOut()) + " for time.");
        page.say(
                Tone.PLAIN,
                "Unused: " + Amounts.byteSeconds(backtest.unusedByteSeconds()) + " in place of "
                        + Amounts.byteSeconds(before) + ".");
        page.say(
                Tone.QUIET,
                "Each run is advised from those that had ended before it. One that is killed for memory wastes all"
                        + " that it held, and runs again with double.");
    }

    /** One line, whatever the text holds. */
    static String comment(String mark, String text) {
        return mark + " " + SafeText.forTerminal(text) + "\n";
    }

    private static String spread(GroupAdvice advice) {
        if (advice.needBytes() == null || advice.seconds() == null) {
            return "No run completed.";
        }
        return "Needed " + range(advice.needBytes(), advice.asked().bytes(), bytes -> Sizes.format((long) bytes))
                + ", for " + range(advice.seconds(), advice.asked().seconds(), Durations::format) + ".";
    }

    private static String range(GroupAdvice.Range range, long asked, DoubleFunction<String> words) {
        String least = words.apply(range.least());
        String most = words.apply(range.most());
        return (least.equals(most) ? "" : least + " to ")
                + most
                + (asked > 0 ? " of " + words.apply((double) asked) : "");
    }
}
