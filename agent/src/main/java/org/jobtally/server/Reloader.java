package org.jobtally.server;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ConfigException;

/** Reads the config again, and gives the running parts what they can take. No job notices it. */
final class Reloader {
    /** What the listeners, the open jobs and their series were built from. */
    private static final Pattern NEEDS_RESTART = Pattern.compile(
            "state_dir|socket|listen|cgroup_root|node|cluster|collect|layouts|ask_controller|store\\.checkpoint_interval"
                    + "|(commands|metrics|gpu|energy)\\..*");

    interface Part {
        void use(AgentSettings settings) throws IOException;
    }

    private final Supplier<Config> source;
    private final List<Part> parts = new ArrayList<>();
    private AgentSettings inUse;

    Reloader(Supplier<Config> source, AgentSettings first) {
        this.source = source;
        inUse = first;
    }

    /** The part gets the settings now, and again at each reload. */
    synchronized void add(Part part) throws IOException {
        part.use(inUse);
        parts.add(part);
    }

    /** The keys whose values in the file are not those in use. */
    synchronized List<String> changedKeys() {
        return source.get().differences(inUse.config());
    }

    /** Says what was taken. It fails with 400 for a bad config, of which nothing is taken, and 409 if only a part was. */
    synchronized String reload() throws IOException {
        try {
            Config read = AgentSettings.from(source.get()).config();
            var byNeed = read.differences(inUse.config()).stream()
                    .collect(Collectors.partitioningBy(NEEDS_RESTART.asMatchPredicate()));
            List<String> taken = byNeed.getOrDefault(false, List.of());
            List<String> left = byNeed.getOrDefault(true, List.of());
            AgentSettings next = AgentSettings.from(read.withValuesOf(inUse.config(), left));
            for (Part part : parts) {
                part.use(next);
            }
            inUse = next;
            String result = (taken.isEmpty() ? "took no change" : "took " + String.join(", ", taken))
                    + (left.isEmpty() ? "" : "; a restart is needed for " + String.join(", ", left));
            Log.info("reload: " + result);
            if (!left.isEmpty()) {
                throw new HttpFailure(409, "the agent " + result);
            }
            return "the agent " + result + "\n";
        } catch (ConfigException e) {
            throw HttpFailure.badRequest("the agent keeps its config: " + e.getMessage());
        }
    }
}
