package org.jobtally.scheduler.discovery;

import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The directories of one Slurm step and of its tasks, over all hierarchies. */
public final class StepDirectories {
    public static final String BATCH = "batch";
    public static final String EXTERN = "extern";
    public static final int MAX_TASK_DIRECTORIES = 4096;

    static final Pattern STEP = Pattern.compile("step_(\\d{1,10}(?:\\+\\d{1,4})?|[a-z]{1,16})");
    private static final Pattern TASK = Pattern.compile("task_(\\d{1,9}|special)");
    /** The step ids that old releases and some builds put in the name. */
    private static final Map<String, String> RESERVED_IDS = Map.of(
            "4294967295", EXTERN,
            "4294967294", BATCH,
            "4294967292", EXTERN,
            "4294967291", BATCH,
            "4294967290", "interactive");

    private final String directoryName;
    private final Consumer<StepDirectories> onChange;
    private final Set<Task> tasks = new LinkedHashSet<>();
    private int hierarchies;
    private int freezerWrites;
    private boolean killed;

    StepDirectories(String directoryName, Consumer<StepDirectories> onChange) {
        this.directoryName = directoryName;
        this.onChange = onChange;
    }

    public String directoryName() {
        return directoryName;
    }

    /** {@code batch}, {@code extern}, {@code interactive}, a number, or {@code 0+1} for a step's component. */
    public String name() {
        return nameOf(directoryName);
    }

    public static String nameOf(String directoryName) {
        String id = directoryName.replaceFirst("^step_", "");
        return RESERVED_IDS.getOrDefault(id, id);
    }

    /** Any other step may be followed by more. */
    public static boolean lastsWholeJob(String name) {
        return name.equals(BATCH) || name.equals(EXTERN);
    }

    /** The writes to its freezer since the last call. */
    public int takeFreezerWrites() {
        int writes = freezerWrites;
        freezerWrites = 0;
        return writes;
    }

    /** Whether its {@code cgroup.kill} was written. */
    public boolean wasKilled() {
        return killed;
    }

    public boolean exists() {
        return hierarchies > 0;
    }

    /** On cgroup v1 a task has one in each hierarchy that accounts it. */
    public List<Task> tasks() {
        return List.copyOf(tasks);
    }

    WatchedDirectory open() {
        hierarchies++;
        return new Level(true);
    }

    /** One task's directory. What is nested in it may be the owner's, and is never watched. */
    public static final class Task {
        private final Path path;
        private final @Nullable Integer number;
        private boolean written;
        private boolean settled;

        private Task(Path path, @Nullable Integer number) {
            this.path = path;
            this.number = number;
        }

        public Path path() {
            return path;
        }

        /** Null for {@code task_special}, where Slurm puts adopted processes and, at first, tasks. */
        public @Nullable Integer number() {
            return number;
        }

        /** Whether a process may have been moved in since the last call. */
        public boolean takeWritten() {
            boolean was = written;
            written = false;
            return was;
        }

        public boolean isSettled() {
            return settled;
        }

        /** Its first process is known, so no more writes need be watched. */
        public void settle() {
            settled = true;
        }
    }

    /** The step's directory, or on cgroup v2 the {@code user} or {@code slurm} within it. */
    private final class Level implements WatchedDirectory {
        private final boolean isTop;

        Level(boolean isTop) {
            this.isTop = isTop;
        }

        @Override
        public Interest interest() {
            return Interest.CHILDREN_AND_WRITES;
        }

        @Override
        public @Nullable Child child(String name) {
            if (isTop && (name.equals("user") || name.equals("slurm"))) {
                return (path, isNew) -> new Level(false);
            }
            Matcher task = TASK.matcher(name);
            if (!task.matches() || tasks.size() >= MAX_TASK_DIRECTORIES) {
                return null;
            }
            Integer number = task.group(1).equals("special") ? null : Integer.valueOf(task.group(1));
            return (path, isNew) -> new TaskLevel(new Task(path, number));
        }

        @Override
        public void written(@Nullable String file) {
            boolean freezer = "freezer.state".equals(file) || "cgroup.freeze".equals(file);
            freezerWrites += freezer ? 1 : 0;
            boolean kill = "cgroup.kill".equals(file);
            killed |= kill;
            if (freezer || kill || JobDirectories.holdsProcesses(file)) {
                onChange.accept(StepDirectories.this);
            }
        }

        @Override
        public void removed() {
            hierarchies -= isTop ? 1 : 0;
            onChange.accept(StepDirectories.this);
        }
    }

    private final class TaskLevel implements WatchedDirectory {
        private final Task task;

        TaskLevel(Task task) {
            this.task = task;
            tasks.add(task);
        }

        @Override
        public Interest interest() {
            return task.settled ? Interest.NONE : Interest.WRITES;
        }

        @Override
        public void written(@Nullable String file) {
            if (!task.settled && JobDirectories.holdsProcesses(file)) {
                task.written = true;
                onChange.accept(StepDirectories.this);
            }
        }

        @Override
        public void removed() {
            tasks.remove(task);
            onChange.accept(StepDirectories.this);
        }
    }
}
