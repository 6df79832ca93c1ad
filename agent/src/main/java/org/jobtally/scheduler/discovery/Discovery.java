package org.jobtally.scheduler.discovery;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** Watches the directories that lead to jobs in each cgroup hierarchy, and reports every job's cgroup. */
public final class Discovery implements AutoCloseable {
    /** Directories beside the jobs that hold Slurm's daemons. */
    private static final List<String> SLURMS_OWN = List.of("system", "slurmd");

    /** {@code NODE_JOB.STEP}, and then the component of a heterogeneous step. */
    private static final Pattern STEP_SOCKET = Pattern.compile("(.+)_(\\d{1,10})\\.(\\d{1,10}(?:\\.\\d{1,4})?)");

    /** The name to give the hierarchy that has the memory counters. */
    public static final String MEMORY = "memory";

    private final List<Layout> layouts;
    private final Optional<String> node;
    private final JobObserver.Source source;
    private final WatchedTree tree;
    private final Map<String, JobDirectories> jobsByPath = new HashMap<>();
    private final Set<JobDirectories> changed = new LinkedHashSet<>();
    private final AtomicLong skipped = new AtomicLong();

    /** A layout that fits a path so far, and the fields read on the way. */
    private record Fit(Layout layout, Map<String, String> fields) {}

    /** With a {@code node}, the directories that name another node are left alone. */
    public Discovery(KernelLoop loop, List<Layout> layouts, Optional<String> node, JobObserver.Source source)
            throws IOException {
        this.layouts = layouts;
        this.node = node;
        this.source = source;
        tree = new WatchedTree(loop, this::flush);
    }

    /** Reports the jobs that exist, then follows the hierarchies, each under a name of its own. */
    public void watch(Map<String, Path> hierarchies) {
        List<Fit> all =
                layouts.stream().map(layout -> new Fit(layout, Map.of())).toList();
        for (Map.Entry<String, Path> hierarchy : hierarchies.entrySet()) {
            try {
                tree.addRoot(hierarchy.getValue(), new Above(hierarchy.getKey(), List.of(), all));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        flush();
    }

    /** Unlike a job's cgroup, slurmd's spool is always watched, so no step's coming and going there is missed. */
    public void watchSpool(Path spool) {
        try {
            tree.addRoot(spool, new Spool());
        } catch (IOException e) {
            Log.warn("cannot watch slurmd's spool: " + e.getMessage());
        }
    }

    /** Handles the events that wait, for a caller that must know the present state. */
    public void catchUp() {
        tree.poll();
    }

    /** Directories among a scheduler's that fit no layout. Any thread may ask for this count and the next two. */
    public long skippedDirectories() {
        return skipped.get();
    }

    public long unwatchedDirectories() {
        return tree.unwatched();
    }

    public long queueOverflows() {
        return tree.overflows();
    }

    @Override
    public void close() {
        tree.close();
    }

    private void flush() {
        while (!changed.isEmpty()) {
            JobDirectories job = changed.iterator().next();
            changed.remove(job);
            if (job.isRemoved()) {
                jobsByPath.remove(job.place().path(), job);
            }
            job.flush();
        }
    }

    private WatchedDirectory openJob(String hierarchy, JobPlace place, boolean isNew) {
        JobDirectories job = jobsByPath.get(place.path());
        if (job != null && job.wasIn(hierarchy) && hierarchy.equals(MEMORY)) {
            // Its counters begin again, though the old directories may still stand in other hierarchies.
            job.remove();
        }
        if (job == null || job.isRemoved()) {
            job = new JobDirectories(place, source.found(place, isNew), changed::add, this::skip);
            jobsByPath.put(place.path(), job);
        }
        return job.open(hierarchy);
    }

    private void skip(Path path) {
        skipped.incrementAndGet();
        Log.warn("skipping cgroups in " + path.getParent() + " that fit no layout");
    }

    private final class Spool implements WatchedDirectory {
        @Override
        public Interest interest() {
            return Interest.CHILDREN;
        }

        @Override
        public void fileChanged(String name, boolean made) {
            Matcher socket = STEP_SOCKET.matcher(name);
            if (socket.matches() && node.orElse(socket.group(1)).equals(socket.group(1))) {
                flush();
                source.stepSocket(
                        socket.group(2),
                        StepDirectories.nameOf("step_" + socket.group(3).replace('.', '+')),
                        made);
            }
        }
    }

    /** A directory on the way to jobs. */
    private final class Above implements WatchedDirectory {
        private final String hierarchy;
        private final List<String> names;
        private final List<Fit> fits;

        Above(String hierarchy, List<String> names, List<Fit> fits) {
            this.hierarchy = hierarchy;
            this.names = names;
            this.fits = fits;
        }

        @Override
        public Interest interest() {
            return Interest.CHILDREN;
        }

        @Override
        public @Nullable Child child(String name) {
            List<String> path = Stream.concat(names.stream(), Stream.of(name)).toList();
            List<Fit> deeper = new ArrayList<>();
            for (Fit fit : fits) {
                Map<String, String> fields = fit.layout().match(names.size(), name);
                if (fields == null || namesOtherNode(fields)) {
                    continue;
                }
                fields.putAll(fit.fields());
                if (fit.layout().depth() == path.size()) {
                    return job(JobPlace.of(fit.layout(), String.join("/", path), fields));
                }
                deeper.add(new Fit(fit.layout(), fields));
            }
            return deeper.isEmpty() ? null : (directory, isNew) -> new Above(hierarchy, path, deeper);
        }

        @Override
        public void skipped(Path path) {
            String name = String.valueOf(path.getFileName());
            if (fits.stream()
                    .map(fit -> fit.layout().match(names.size(), name))
                    .anyMatch(fields -> fields != null && namesOtherNode(fields))) {
                skipped.incrementAndGet();
                Log.warn("skipping " + path + ", since this node's name is set to " + node.orElse(""));
            } else if (!names.isEmpty() && !names.equals(List.of("system.slice")) && !SLURMS_OWN.contains(name)) {
                // The top levels hold every service's cgroups.
                skip(path);
            }
        }

        private boolean namesOtherNode(Map<String, String> fields) {
            return node.isPresent() && !node.get().equals(fields.getOrDefault("node", node.get()));
        }

        private Child job(JobPlace place) {
            return new Child() {
                @Override
                public WatchedDirectory open(Path path, boolean isNew) {
                    return openJob(hierarchy, place, isNew);
                }

                @Override
                public void missed() {
                    source.missed(place);
                }
            };
        }
    }
}
