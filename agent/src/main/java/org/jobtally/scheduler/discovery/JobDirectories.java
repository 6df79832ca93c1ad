package org.jobtally.scheduler.discovery;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One job's directories over all hierarchies. It gathers a batch of events into one call for each thing changed. */
final class JobDirectories {
    private static final Set<String> SETTINGS =
            Set.of("cpuset.cpus", "memory.limit_in_bytes", "memory.soft_limit_in_bytes", "memory.high", "memory.max");

    private final JobPlace place;
    private final JobObserver observer;
    private final Consumer<JobDirectories> onChange;
    private final Consumer<Path> onSkipped;
    private final Set<String> hierarchiesEver = new HashSet<>();
    private final Map<String, StepDirectories> steps = new HashMap<>();
    private final Set<StepDirectories> changedSteps = new LinkedHashSet<>();
    private int hierarchies;
    private boolean changed;
    private boolean removed;

    JobDirectories(JobPlace place, JobObserver observer, Consumer<JobDirectories> onChange, Consumer<Path> onSkipped) {
        this.place = place;
        this.observer = observer;
        this.onChange = onChange;
        this.onSkipped = onSkipped;
    }

    /** Whether writing this file moves a process; null stands for any file. */
    static boolean holdsProcesses(@Nullable String file) {
        return file == null || file.equals("cgroup.procs") || file.equals("tasks");
    }

    JobPlace place() {
        return place;
    }

    boolean wasIn(String hierarchy) {
        return hierarchiesEver.contains(hierarchy);
    }

    boolean isRemoved() {
        return removed;
    }

    WatchedDirectory open(String hierarchy) {
        hierarchiesEver.add(hierarchy);
        hierarchies++;
        return new Level();
    }

    /** Tells the observer what has changed since the last call. */
    void flush() {
        List<StepDirectories> toTell = List.copyOf(changedSteps);
        changedSteps.clear();
        if (changed && !removed) {
            changed = false;
            observer.changed();
        }
        for (StepDirectories step : toTell) {
            if (!step.exists()) {
                steps.remove(step.directoryName(), step);
            }
            if (!removed) {
                observer.stepChanged(step);
            }
        }
    }

    void remove() {
        if (!removed) {
            flush();
            removed = true;
            observer.removed();
            onChange.accept(this);
        }
    }

    private void stepChanged(StepDirectories step) {
        changedSteps.add(step);
        onChange.accept(this);
    }

    private void written(@Nullable String file) {
        // On cgroup v2 the kernel itself writes cgroup.events, when the first process comes or the last goes.
        if (holdsProcesses(file) || SETTINGS.contains(file) || "cgroup.events".equals(file)) {
            changed = true;
            onChange.accept(this);
        }
    }

    private final class Scope implements WatchedDirectory {
        @Override
        public Interest interest() {
            return Interest.WRITES;
        }

        @Override
        public void written(@Nullable String file) {
            JobDirectories.this.written(file);
        }
    }

    private final class Level implements WatchedDirectory {
        @Override
        public Interest interest() {
            return place.isSlurm() || place.isSlice() ? Interest.CHILDREN_AND_WRITES : Interest.WRITES;
        }

        @Override
        public @Nullable Child child(String name) {
            if (place.isSlice()) {
                return (path, isNew) -> new Scope();
            }
            if (!StepDirectories.STEP.matcher(name).matches()) {
                return null;
            }
            return (path, isNew) -> steps.computeIfAbsent(
                            name, unused -> new StepDirectories(name, JobDirectories.this::stepChanged))
                    .open();
        }

        @Override
        public void skipped(Path path) {
            onSkipped.accept(path);
        }

        @Override
        public void written(@Nullable String file) {
            JobDirectories.this.written(file);
        }

        @Override
        public void removed() {
            if (--hierarchies == 0) {
                remove();
            }
        }
    }
}
