package org.jobtally.model.history;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jobtally.support.SafeText;
import org.jobtally.support.config.Key;
import org.jspecify.annotations.Nullable;

/** Finds what recurs in a job's name or comment. */
public record Grouping(List<Pattern> sitePatterns) {
    public static final Grouping BUILT_IN = new Grouping(List.of());

    public static final Key<Grouping> KEY = Key.textList(
                    "group_patterns",
                    List.of(),
                    "Regular expressions for whole job names or comments. The part in parentheses is the job's group.")
            .map(patterns ->
                    new Grouping(patterns.stream().map(Grouping::sitePattern).toList()));

    /** Nextflow's own bound. No pattern sees more, so none can be kept busy. */
    private static final int MAX_NAME_LENGTH = 256;

    private static final Pattern RULE_COMMENT = Pattern.compile("(?s)rule_(.+?)(?:_wildcards_.*)?");
    private static final Pattern RULE_NAME = Pattern.compile("snakejob\\.(.+)\\.[\\da-f-]+\\.sh");
    private static final Pattern PROCESS = Pattern.compile("(?s)nf-(.+?)(?:_\\(.*)?");
    private static final Pattern CALL = Pattern.compile("cromwell_\\p{XDigit}{8}_(.+)");

    private static final Pattern RUN_ID =
            Pattern.compile("(?:.*_)?\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** The names that the scheduler or a launcher gives to whatever it runs. */
    private static final Pattern ANYTHING = Pattern.compile("|wrap|sbatch|srun|salloc|interactive|allocation|no-shell"
            + "|\\(null\\)|STDIN|(?:ba|da|z|t?c|k|fi)?sh|env|time|python[\\d.]*|R|Rscript|perl|java|julia|matlab"
            + "|mpirun|mpiexec|singularity|apptainer|" + RUN_ID.pattern());

    /** A word that counts, with the separator before it. The 2 of step_2, bowtie2 and resnet152 names another job. */
    private static final Pattern COUNTER = Pattern.compile("(?i)(?:^|[-_.: ](?<!(?:step|stage|phase|pass|version).))"
            + "(?:\\d+|(?:s|sample|rep|run|job|task|seed|fold|chunk|part|batch|shard|lane|sub|subject|chr)\\d+"
            + "|chr[xym]|[a-z]{1,4}\\d{5,}|[a-z]0\\d+|(?=[a-f]*\\d)\\p{XDigit}{8,})(?![^-_.: ])"
            + "|0(?<=[a-z]0)(?<!(?:step|stage|phase|pass|version)0)\\d+(?![^-_.: ])");

    private static final Pattern LEADING_SEPARATORS = Pattern.compile("^[-_.: ]+");

    public enum Origin {
        SNAKEMAKE,
        /** Named as Snakemake 7 names its jobs. */
        SNAKEJOB,
        NEXTFLOW,
        CROMWELL,
        ARRAY,
        NAME
    }

    public record Group(String name, Origin origin) {}

    /** Null for a job whose name says nothing of what it runs. */
    public @Nullable Group of(@Nullable String jobName, @Nullable String jobComment, @Nullable String arrayJobId) {
        String name = jobName == null ? "" : SafeText.truncate(jobName, MAX_NAME_LENGTH);
        String comment = jobComment == null ? "" : SafeText.truncate(jobComment, MAX_NAME_LENGTH);
        Group group = null;
        for (Pattern pattern : sitePatterns) {
            group = orMatch(orMatch(group, pattern, name, Origin.NAME), pattern, comment, Origin.NAME);
        }
        group = orMatch(group, RULE_NAME, name, Origin.SNAKEJOB);
        group = orMatch(group, RULE_COMMENT, comment, Origin.SNAKEMAKE);
        group = orMatch(group, PROCESS, name, Origin.NEXTFLOW);
        group = orMatch(group, CALL, name, Origin.CROMWELL);
        if (group != null) {
            return group;
        }
        if (ANYTHING.matcher(name).matches()) {
            return arrayJobId == null ? null : new Group("array " + arrayJobId, Origin.ARRAY);
        }
        String stem =
                LEADING_SEPARATORS.matcher(COUNTER.matcher(name).replaceAll("")).replaceFirst("");
        return new Group(ANYTHING.matcher(stem).matches() ? name : stem, Origin.NAME);
    }

    /** Whether it is the name that Snakemake gives to every job of one run. */
    public static boolean isRunId(@Nullable String name) {
        return name != null && RUN_ID.matcher(name).matches();
    }

    /** What submitted the job, whatever its group is called. */
    public static Origin originOf(JobRow.Naming naming) {
        Group group = BUILT_IN.of(naming.name(), naming.comment(), naming.arrayJobId());
        return group == null ? Origin.NAME : group.origin();
    }

    private static @Nullable Group orMatch(@Nullable Group found, Pattern pattern, String text, Origin origin) {
        if (found != null || text.isEmpty()) {
            return found;
        }
        Matcher match = pattern.matcher(text);
        return match.matches() && match.group(1) != null ? new Group(match.group(1), origin) : null;
    }

    private static Pattern sitePattern(String text) {
        try {
            Pattern pattern = Pattern.compile(text);
            if (pattern.matcher("").groupCount() == 0) {
                throw new IllegalArgumentException("'" + text + "' needs parentheses around the group's name");
            }
            return pattern;
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("'" + text + "' is no regular expression: " + e.getDescription(), e);
        }
    }
}
