package org.jobtally.scheduler.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real inotify on ordinary directories, which need no root. */
class DiscoveryTest {
    private static final String JOB = "slurm/uid_5/job_7";

    @TempDir
    Path root;

    private final KernelLoop loop = KernelLoop.start();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final Map<String, StepDirectories> steps = new ConcurrentHashMap<>();
    private Discovery discovery;

    private interface Change {
        void make() throws IOException;
    }

    private final class Listener implements JobObserver.Source {
        @Override
        public JobObserver found(JobPlace place, boolean isNew) {
            events.add((isNew ? "new " : "old ") + place.name());
            return new JobObserver() {
                @Override
                public void changed() {}

                @Override
                public void stepChanged(StepDirectories step) {
                    steps.put(step.name(), step);
                }

                @Override
                public void removed() {
                    events.add("removed " + place.name());
                }
            };
        }

        @Override
        public void missed(JobPlace place) {
            events.add("missed " + place.name());
        }
    }

    @BeforeEach
    void makeHierarchies() throws IOException {
        make("memory/slurm/uid_5", "cpuset/slurm/uid_5");
        discovery = new Discovery(loop, Layout.parse(List.of("slurm")), Optional.of("n1"), new Listener());
    }

    @AfterEach
    void stop() {
        loop.runAndWait(discovery::close);
        loop.close();
    }

    private void watch() {
        loop.runAndWait(() ->
                discovery.watch(Map.of(Discovery.MEMORY, root.resolve("memory"), "cpuset", root.resolve("cpuset"))));
    }

    /** Makes a change while the loop cannot look, then lets it catch up. */
    private void atOnce(Change change) {
        loop.runAndWait(() -> {
            try {
                change.make();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            discovery.catchUp();
        });
    }

    private void make(String... paths) throws IOException {
        for (String path : paths) {
            Files.createDirectories(root.resolve(path));
        }
    }

    private void remove(String... paths) throws IOException {
        for (String path : paths) {
            Files.delete(root.resolve(path));
        }
    }

    @Test
    void aJobInSeveralHierarchiesIsOneJobUntilItHasLeftThemAll() {
        watch();
        atOnce(() -> make("memory/" + JOB, "cpuset/" + JOB));
        atOnce(() -> remove("memory/" + JOB));
        assertThat(events).containsExactly("new 7");

        atOnce(() -> remove("cpuset/" + JOB));
        assertThat(events).containsExactly("new 7", "removed 7");
    }

    @Test
    void findsWhatWasThereBeforeAndWhatWasMadeBeforeItsParentWasWatched() throws IOException {
        make("memory/" + JOB);
        watch();
        atOnce(() -> make("memory/slurm_n1/uid_6/job_8/step_4294967294/task_3"));

        assertThat(events).containsExactly("old 7", "new 8");
        assertThat(Objects.requireNonNull(steps.get("batch")).tasks())
                .extracting(StepDirectories.Task::number)
                .containsExactly(3);
    }

    @Test
    void aCgroupThatIsMadeAgainAtOnceIsAnotherJob() {
        watch();
        atOnce(() -> make("memory/" + JOB + "/step_batch", "cpuset/" + JOB));
        atOnce(() -> {
            remove("memory/" + JOB + "/step_batch", "memory/" + JOB, "cpuset/" + JOB);
            make("cpuset/" + JOB, "memory/" + JOB + "/step_batch");
        });

        assertThat(events).containsExactly("new 7", "removed 7", "new 7");
        assertThat(Objects.requireNonNull(steps.get("batch")).exists()).isTrue();
    }

    @Test
    void aJobThatCameAndWentUnseenIsTold() {
        watch();
        atOnce(() -> {
            make("memory/" + JOB);
            remove("memory/" + JOB);
        });

        assertThat(events).containsExactly("missed 7");
    }

    @Test
    void countsWhatFitsNoLayoutButNotOtherServices() {
        watch();
        atOnce(() -> make(
                "memory/slurm/junk",
                "memory/slurm/system",
                "memory/slurm/slurmd",
                "memory/docker/abc",
                "memory/slurm_n2/uid_5/job_9",
                "memory/" + JOB + "/odd"));

        assertThat(events).containsExactly("new 7");
        assertThat(discovery.skippedDirectories()).isEqualTo(3);
    }

    @Test
    void anOverflowedQueueLosesNoJob() throws Exception {
        int queueLength = Integer.parseInt(Files.readAllLines(Path.of("/proc/sys/fs/inotify/max_queued_events"))
                .get(0));
        Needs.that(queueLength <= 1 << 17, "an inotify queue that a test can fill");
        watch();
        atOnce(() -> make("memory/" + JOB));
        atOnce(() -> {
            for (int i = 0; i <= queueLength / 2; i++) {
                Files.delete(Files.createFile(root.resolve("memory/filler")));
            }
            remove("memory/" + JOB);
            make("memory/slurm/uid_5/job_8");
        });

        Shell.await("the new job", () -> events.size() >= 3);
        assertThat(events).containsExactly("new 7", "removed 7", "old 8");
        assertThat(discovery.queueOverflows()).isEqualTo(1);
    }

    @Test
    void aFloodedStepHoldsUpNoOtherJobAndIsWatchedAgain() throws Exception {
        watch();
        atOnce(() -> make("memory/" + JOB + "/step_0"));
        atOnce(() -> {
            for (int i = 0; i < 3000; i++) {
                make("memory/" + JOB + "/step_0/nested" + i);
            }
            make("memory/" + JOB + "/step_0/task_1", "memory/slurm/uid_5/job_8");
        });

        Shell.await(
                "the task",
                () -> CompletableFuture.supplyAsync(
                                () -> Objects.requireNonNull(steps.get("0"))
                                                .tasks()
                                                .size()
                                        == 1,
                                loop.executor())
                        .get());
        assertThat(events).containsExactly("new 7", "new 8");
    }
}
