package org.jobtally.scheduler.hooks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;

/** Runs the executables in {@code job-start.d} and {@code job-end.d}, by name, one after another for each job. */
public final class SiteHooks implements AutoCloseable {
    public static final Key<Path> DIRECTORY =
            Key.path("hooks_dir", "/etc/jobtally", "The directory that holds job-start.d and job-end.d.");
    public static final Key<Duration> TIMEOUT =
            Key.duration("hook_timeout", "30s", "How long one site hook may run before it is killed.");
    public static final List<Key<?>> KEYS = List.of(DIRECTORY, TIMEOUT);

    private static final String START = "job-start.d";
    private static final String END = "job-end.d";
    private static final String UNTRUSTED = "it and its directory must be root's, and writable by nobody else";
    private static final int JOBS_AT_ONCE = 8;
    private static final int MAX_WAITING_JOBS = 1024;
    private static final int MAX_HOOKS = 64;
    private static final int WRITABLE_BY_GROUP_OR_OTHERS = 0b000_010_010;
    private static final Duration ENDS_WAIT = Duration.ofSeconds(5);
    private static final Duration STARTS_WAIT = Duration.ofSeconds(2);
    private static final Pattern LEFTOVER = Pattern.compile("\\..*|.*(~|\\.dpkg-\\w+|\\.rpm(new|save|orig))");

    private record EndingJob(String id, CompletableFuture<?> hooksOver) {}

    private volatile Config config;
    private final WorkerPool starts = new WorkerPool("start-hooks", JOBS_AT_ONCE, MAX_WAITING_JOBS);
    private final WorkerPool ends = new WorkerPool("end-hooks", JOBS_AT_ONCE, MAX_WAITING_JOBS);
    private final AtomicLong failures = new AtomicLong();
    private final Set<EndingJob> ending = ConcurrentHashMap.newKeySet();

    public SiteHooks(Config config) {
        this.config = config;
    }

    /** For the hooks that start from now on. */
    public void use(Config reloaded) {
        config = reloaded;
    }

    /** The future completes when the hooks are over, however they did. */
    public CompletableFuture<Void> jobStarted(HookVariables variables) {
        return queue(starts, START, variables, () -> "");
    }

    /** Each hook gets the summary on stdin. */
    public CompletableFuture<Void> jobEnded(HookVariables variables, Supplier<String> summary) {
        return queue(ends, END, variables, summary);
    }

    /** Has {@link #close} wait for the end hooks of a job whose record is still on its way. */
    public void expectEnd(String jobId, CompletableFuture<?> hooksOver) {
        EndingJob job = new EndingJob(jobId, hooksOver);
        ending.add(job);
        var unused = hooksOver.whenComplete((done, failure) -> ending.remove(job));
    }

    /** Each hook that would not be run, and why. It blocks. */
    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        for (String name : List.of(START, END)) {
            try {
                for (Path hook : hooksIn(config.get(DIRECTORY).resolve(name))) {
                    if (!isTrusted(hook)) {
                        problems.add(hook + " is not run: " + UNTRUSTED);
                    }
                }
            } catch (IOException e) {
                problems.add("cannot list " + config.get(DIRECTORY).resolve(name) + ": " + e);
            }
        }
        return problems;
    }

    /** Hooks that failed, hung, or were not run. */
    public long failures() {
        return failures.get();
    }

    @Override
    public void close() {
        CompletableFuture.allOf(ending.stream().map(EndingJob::hooksOver).toArray(CompletableFuture[]::new))
                .handle((done, failure) -> true)
                .completeOnTimeout(false, ENDS_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        List<String> unfinished = ending.stream()
                .filter(job -> !job.hooksOver().isDone())
                .map(EndingJob::id)
                .sorted()
                .toList();
        if (!unfinished.isEmpty()) {
            fail("the agent stops before the hooks in " + END + " are over for " + String.join(", ", unfinished));
        }
        starts.close(STARTS_WAIT);
    }

    private CompletableFuture<Void> queue(
            WorkerPool pool, String name, HookVariables variables, Supplier<String> input) {
        Map<String, String> environment = variables.asMap();
        String job = " for job " + environment.get("JOBTALLY_JOB_ID");
        return pool.call(() -> {
                    for (Path hook : hooksIn(config.get(DIRECTORY).resolve(name))) {
                        String problem = isTrusted(hook)
                                ? HookProcess.run(hook, environment, input.get(), config.get(TIMEOUT))
                                : "was not run: " + UNTRUSTED;
                        if (problem != null) {
                            fail("the hook " + hook + job + " " + problem);
                        }
                    }
                    return true;
                })
                .handle((done, e) -> {
                    if (e != null) {
                        fail("the hooks in " + name + job + " were not run: " + e);
                    }
                    return null;
                });
    }

    private List<Path> hooksIn(Path hooks) throws IOException {
        try (Stream<Path> files = Files.list(hooks)) {
            List<Path> found = files.filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                    .filter(file -> !LEFTOVER.matcher(String.valueOf(file.getFileName()))
                            .matches())
                    .sorted()
                    .toList();
            if (found.size() > MAX_HOOKS) {
                fail("only the first " + MAX_HOOKS + " hooks in " + hooks + " are run");
            }
            return found.subList(0, Math.min(found.size(), MAX_HOOKS));
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }

    /** Whoever can change a hook could run anything as the agent. */
    private static boolean isTrusted(Path hook) throws IOException {
        Object self = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        for (Path path :
                List.of(hook, hook.resolveSibling("."), hook.toRealPath().resolveSibling("."))) {
            Object owner = Files.getAttribute(path, "unix:uid");
            int mode = (Integer) Files.getAttribute(path, "unix:mode");
            if (!(owner.equals(0) || owner.equals(self)) || (mode & WRITABLE_BY_GROUP_OR_OTHERS) != 0) {
                return false;
            }
        }
        return true;
    }

    private void fail(String message) {
        failures.incrementAndGet();
        Log.warn(message);
    }
}
