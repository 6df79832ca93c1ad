package org.jobtally.collect.naming;

import java.util.Objects;
import java.util.Set;
import org.jobtally.model.history.Grouping;
import org.jspecify.annotations.Nullable;

/** In a job that a workflow submitted, puts the rule's name in place of the scripts that every rule has. */
public final class WorkflowRule {
    /** Nextflow's two, and Snakemake's for a wrapper. */
    private static final Set<String> SCRIPTS = Set.of(".command.sh", ".command.run", "wrapper.py");

    private @Nullable String jobName;
    private @Nullable String jobComment;
    private Grouping.@Nullable Group rule;

    public @Nullable String inPlaceOf(@Nullable String script, @Nullable String name, @Nullable String comment) {
        if (script == null || !SCRIPTS.contains(script)) {
            return script;
        }
        if (!Objects.equals(name, jobName) || !Objects.equals(comment, jobComment)) {
            jobName = name;
            jobComment = comment;
            rule = Grouping.BUILT_IN.of(name, comment, null);
        }
        return rule == null || rule.origin() == Grouping.Origin.NAME ? script : rule.name();
    }
}
