package org.jobtally.scheduler.hooks;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Unit;
import org.jobtally.model.UsageLevel;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** What a site hook finds in its environment. An unknown value is left unset. */
public final class HookVariables {
    private static final int MAX_NAME_LENGTH = 128;

    private final Map<String, String> variables = new TreeMap<>();

    public HookVariables(String scheduler, String cluster, String node, String jobId, int attempt) {
        set("SCHEDULER", scheduler);
        set("CLUSTER", cluster);
        set("NODE", node);
        set("JOB_ID", jobId);
        set("ATTEMPT", attempt);
    }

    /** The variables for the end of a job; {@code file} is null if its record could not be stored. */
    public static HookVariables atEnd(NodeRecord record, @Nullable Path file) {
        HookVariables end = new HookVariables(
                        record.details().scheduler(), record.cluster(), record.node(), record.jobId(), record.attempt())
                .withAllocation(
                        record.uid(),
                        record.user(),
                        record.cpuset(),
                        record.memory().requestedBytes());
        end.set("RECORD", file);
        end.setName("JOB_NAME", record.details().name());
        if (!record.commands().isEmpty()) {
            CommandUse top = record.commands().get(0);
            end.setName("TOP_COMMAND", top.command());
            end.setName("TOP_SCRIPT", top.script());
        }
        end.set("OUTCOME", record.outcome());
        end.set("ELAPSED_SECONDS", String.format(Locale.ROOT, "%.3f", record.elapsedSeconds()));
        for (Figure<?> figure : UsageLevel.NODE.figures()) {
            Object value = record.usage().get(figure);
            if (value instanceof Double number) {
                value = String.format(Locale.ROOT, figure.unit().equals(Unit.BYTE_SECONDS) ? "%.0f" : "%.3f", number);
            }
            end.set(figure.flatName().toUpperCase(Locale.ROOT), value);
        }
        return end;
    }

    public HookVariables withAllocation(
            @Nullable Long uid, @Nullable String user, @Nullable String cpuset, @Nullable Long requestedBytes) {
        set("UID", uid);
        set("USER", user);
        set("CPUSET", cpuset);
        set("REQUESTED_BYTES", requestedBytes);
        return this;
    }

    Map<String, String> asMap() {
        return Map.copyOf(variables);
    }

    /** Hooks are shell scripts run by root, so an owner's text is made one word that is no option, path or code. */
    private void setName(String name, @Nullable String text) {
        set(name, text == null ? null : SafeText.truncate(text, MAX_NAME_LENGTH).replaceAll("^[-.+]|[^\\w.+-]", "_"));
    }

    private void set(String name, @Nullable Object value) {
        if (value != null) {
            String text = value instanceof Enum<?> word ? word.name().toLowerCase(Locale.ROOT) : value.toString();
            variables.put("JOBTALLY_" + name, text.replace("\0", ""));
        }
    }
}
