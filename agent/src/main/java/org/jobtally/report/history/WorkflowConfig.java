package org.jobtally.report.history;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.model.history.GroupAdvice.Caveat;
import org.jobtally.model.history.Grouping.Origin;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;

/**
 * Advice in a workflow manager's syntax. Requests that should stay are written too, so that a file can replace the one
 * before it. Each method throws {@link IllegalArgumentException}, with a line for the user, if it has nothing to write.
 */
public final class WorkflowConfig {
    /** Snakemake runs a profile's keys that start with {@code ?} or {@code __}, and no rule has such a name. */
    private static final String RULE = "(?!__)[\\p{L}_][\\p{L}\\d_]*";

    private static final String YAML_WORD = "(?i)y|n|yes|no|on|off|true|false|null";

    private WorkflowConfig() {}

    /** A profile's {@code config.yaml}: in the form of Snakemake 7 if the jobs are named as it names them. */
    public static String snakemake(List<GroupAdvice> all, boolean version7) {
        List<GroupAdvice> rules =
                chosen(all, Set.of(Origin.SNAKEMAKE, Origin.SNAKEJOB), name -> name.matches(RULE), "Snakemake rule");
        boolean asList =
                version7 || rules.stream().anyMatch(rule -> rule.group().origin() == Origin.SNAKEJOB);
        StringBuilder resources = new StringBuilder();
        StringBuilder threads = new StringBuilder();
        for (GroupAdvice rule : rules) {
            ResourceRequest next = rule.next();
            String name = rule.group().name();
            String key = name.matches(YAML_WORD) ? '"' + name + '"' : name;
            String setting = asList ? "  - " + name + ":%s=%d\n" : "    %s: %d * attempt\n";
            resources.append(summary("  #", rule)).append(asList ? "" : "  " + key + ":\n");
            if (next.perCpuBytes() > 0) {
                resources.append(line(setting, "mem_mb_per_cpu", mib(next.perCpuBytes())));
            } else if (next.bytes() > 0) {
                resources.append(line(setting, "mem_mb", mib(next.bytes())));
            }
            if (next.seconds() > 0) {
                resources.append(line(setting, "runtime", minutes(next)));
            }
            if (setsCpus(next)) {
                threads.append(asList ? "  - " + name + "=" : "  " + key + ": ").append(next.cpus() + "\n");
            }
        }
        return (asList
                        ? "# For a profile's config.yaml. This is Snakemake 7's form, which cannot ask for more on a retry.\n"
                        : "# For a profile's config.yaml, in Snakemake 8 or later. Set retries to use the growth.\n")
                + "set-resources:\n" + resources + (threads.isEmpty() ? "" : "set-threads:\n" + threads);
    }

    public static String nextflow(List<GroupAdvice> all) {
        StringBuilder text = new StringBuilder(
                "// For nextflow -c FILE. Requests grow with each attempt, where errorStrategy retries.\nprocess {\n");
        for (GroupAdvice process : chosen(all, Set.of(Origin.NEXTFLOW), name -> true, "Nextflow process")) {
            ResourceRequest next = process.next();
            // Groovy reads a backslash and u as an escape, even in a comment.
            text.append(summary("    //", process).replace('\\', '?'))
                    .append("    withName: '" + selector(process.group().name()) + "' {\n");
            if (next.bytes() > 0) {
                text.append("        memory = { " + mib(next.bytes()) + ".MB * task.attempt }\n");
            }
            if (next.seconds() > 0) {
                text.append("        time = { " + minutes(next) + ".min * task.attempt }\n");
            }
            text.append(setsCpus(next) ? "        cpus = " + next.cpus() + "\n" : "")
                    .append("    }\n");
        }
        return text + "}\n";
    }

    /** The manager's own groups; or, if the history has none, those that go by their names. */
    private static List<GroupAdvice> chosen(
            List<GroupAdvice> all, Set<Origin> own, Predicate<String> canBeNamed, String what) {
        Set<Origin> origins =
                all.stream().anyMatch(advice -> own.contains(advice.group().origin())) ? own : Set.of(Origin.NAME);
        List<GroupAdvice> groups = all.stream()
                .filter(advice -> origins.contains(advice.group().origin())
                        && canBeNamed.test(advice.group().name()))
                .filter(advice -> !advice.caveats().contains(Caveat.TOO_FEW_RUNS)
                        || !advice.next().equals(advice.asked()))
                .toList();
        if (groups.isEmpty()) {
            throw new IllegalArgumentException("found no " + what + " with the 3 completed runs that advice takes");
        }
        if (groups.stream().map(GroupAdvice::user).distinct().count() > 1) {
            throw new IllegalArgumentException("these jobs are of several users; choose one with --user");
        }
        return groups;
    }

    private static String summary(String mark, GroupAdvice advice) {
        return AdvicePage.comment(
                        mark,
                        advice.group().name() + ": "
                                + Amounts.count(advice.runs().all(), "run"))
                + GroupText.warnings(advice).stream()
                        .map(note -> AdvicePage.comment(mark, note))
                        .collect(Collectors.joining());
    }

    /** A regular expression in a Groovy string. A job's name has lost the colons of its process. */
    private static String selector(String name) {
        return name.codePoints()
                .mapToObj(c -> c == '_'
                        ? "[:_]"
                        : c == ':' || (c < 128 && Character.isLetterOrDigit(c))
                                ? Character.toString(c)
                                : "\\\\x{" + Integer.toHexString(c) + "}")
                .collect(Collectors.joining());
    }

    /** With several tasks, a manager's threads are not a task's CPUs. */
    private static boolean setsCpus(ResourceRequest request) {
        return request.cpus() > 0 && request.tasks() <= 1;
    }

    private static String line(String setting, String resource, long value) {
        return String.format(Locale.ROOT, setting, resource, value);
    }

    private static long mib(long bytes) {
        return (bytes + Sizes.MIB - 1) / Sizes.MIB;
    }

    private static long minutes(ResourceRequest request) {
        return (request.seconds() + 59) / 60;
    }
}
