package org.jobtally.sensor.gpu;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jobtally.model.Gpu;
import org.jobtally.model.GpuNumbering;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.sensor.gpu.GpuRequest.Source;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Measures one job's GPUs: those that the scheduler gave it, and those on which the driver lists one of its processes.
 * It stands apart from the cgroup's sensors, since a GPU is read once for the node, also while the job's CPUs rest. On the
 * loop.
 */
public final class GpuSensor {
    static final String NO_ANSWER_YET = "the GPU driver has not answered yet";

    /** What the sensor needs of its job. The futures complete on the loop. */
    public interface Job {
        /** It stands still once the job has stopped. */
        long ageNanos(long nowNanos);

        boolean stopped();

        GpuRequest request();

        /** It can hang. */
        GpuNumbering numbering();

        /** The command of each running process, by pid. */
        CompletableFuture<Map<Integer, String>> commands();

        <T> CompletableFuture<T> offLoop(Callable<T> read);
    }

    final Job job;

    private final GpuMonitor monitor;
    private final GpuClients clients = new GpuClients();
    private final Map<Integer, GpuTally> tallies = new TreeMap<>();
    private final Set<Integer> openMinors = new HashSet<>();
    private GpuNumbering numbering = GpuNumbering.UNKNOWN;
    /** The driver's indexes of the GPUs that the job is said to have. */
    private Set<Integer> requested = Set.of();

    private @Nullable NodeRecord earlier;
    private CompletableFuture<?> taking;
    private String whyUnmatched = NO_ANSWER_YET;
    private double untilSeconds;
    private long readings;
    private List<GpuReading> latest = List.of();

    public GpuSensor(GpuMonitor monitor, Job job) {
        this.monitor = monitor;
        this.job = job;
        taking = job.offLoop(job::numbering).handle((read, failure) -> numbering = read == null ? numbering : read);
    }

    public void open() {
        monitor.add(this);
    }

    /** Goes on from the job's record of before the agent restarted. Before the first reading. */
    public void resume(NodeRecord record) {
        earlier = record;
        untilSeconds = record.elapsedSeconds();
        for (GpuUse use : record.gpus()) {
            // Without these it is only a number of the scheduler's.
            if (use.gpu().uuid() != null || use.gpu().memoryTotalBytes() != null) {
                tallies.put(use.gpu().index(), new GpuTally(use, untilSeconds));
            }
        }
    }

    /** See {@link GpuMonitor#sample}. */
    public CompletableFuture<Boolean> sample() {
        return monitor.sample();
    }

    /** What a process held on all GPUs at the last reading; null if it is on none, or that is not known. */
    public @Nullable Long memoryBytesOf(int pid) {
        if (clients.commandOf(pid) == null || monitor.failure() != null) {
            return null;
        }
        return GpuTally.bytes(latest.stream()
                .flatMap(gpu -> gpu.knownClients().stream())
                .filter(client -> client.pid() == pid)
                .toList());
    }

    /** Grows whenever the figures may have changed. */
    public long readings() {
        return readings;
    }

    public void close() {
        monitor.remove(this);
    }

    /** The figures so far, with no I/O. They share nothing with this sensor. */
    public GpuFigures figures(boolean ended) {
        GpuRequest request = job.request();
        String failure = monitor.failure();
        int granted =
                request.source() == Source.ENVIRONMENT ? 0 : request.indexes().size();
        List<GpuTally> own = tallies.values().stream()
                .filter(tally -> tally.confirmed)
                .sorted(Comparator.comparing(tally -> !tally.used))
                .toList();
        // A job that nothing confines can run on another GPU in place of its own.
        long used = own.stream().filter(tally -> tally.used).count();
        own = granted == 0 ? own : own.subList(0, (int) Math.min(own.size(), Math.max(granted, used)));
        List<GpuUse> uses = new ArrayList<>();
        for (GpuTally tally : own) {
            GpuUse use = tally.use(ended);
            uses.add(failure == null ? use : GpuUse.unknown(use.gpu(), use.shared(), failure));
        }
        if (own.isEmpty() && (granted > 0 || failure != null)) {
            String reason = Objects.requireNonNullElse(failure, whyUnmatched);
            request.indexes()
                    .forEach(index -> uses.add(GpuUse.unknown(new Gpu(index, null, null, null), false, reason)));
        }
        uses.sort(Comparator.comparingInt(use -> use.gpu().index()));
        return new GpuFigures(
                Math.max(granted, own.size()), uses, failure == null ? own : List.of(), earlier, untilSeconds);
    }

    /** One that comes while the job is still being asked about the last is left out, and the next stands for it. */
    CompletableFuture<?> take(List<GpuReading> gpus, long nowNanos) {
        double ageSeconds = job.ageNanos(nowNanos) / 1e9;
        if (taking.isDone() && ageSeconds > untilSeconds) {
            Set<Integer> pids = new HashSet<>();
            gpus.forEach(gpu -> gpu.knownClients().forEach(client -> pids.add(client.pid())));
            CompletableFuture<?> known =
                    clients.listed(pids, nowNanos) ? lookUp(nowNanos) : CompletableFuture.completedFuture(null);
            taking = known.handle((unused, failure) -> {
                Log.guarded("counting a job's GPUs", () -> count(gpus, ageSeconds, nowNanos))
                        .run();
                return true;
            });
        }
        return taking;
    }

    private CompletableFuture<Boolean> lookUp(long nowNanos) {
        return job.commands().thenCompose(running -> {
            List<Integer> own = clients.decide(running, nowNanos);
            return own.isEmpty() || job.request().source() != Source.ENVIRONMENT
                    ? CompletableFuture.completedFuture(false)
                    : job.offLoop(() -> GpuClients.openMinors(Path.of("/proc"), own))
                            .thenApply(openMinors::addAll);
        });
    }

    private void count(List<GpuReading> gpus, double ageSeconds, long nowNanos) {
        GpuRequest request = job.request();
        match(request, gpus);
        Set<String> holders = new HashSet<>();
        for (GpuReading gpu : gpus) {
            int index = gpu.gpu().index();
            List<String> commands = gpu.knownClients().stream()
                    .flatMap(client -> Stream.ofNullable(clients.commandOf(client.pid())))
                    .toList();
            holders.addAll(commands);
            if (!commands.isEmpty() || requested.contains(index)) {
                GpuTally tally = tallies.computeIfAbsent(index, unused -> new GpuTally(gpu.gpu(), untilSeconds));
                tally.confirmed |= !commands.isEmpty()
                        || request.source() != Source.ENVIRONMENT
                        || openMinors.contains(gpu.minor());
                tally.shared |= request.source() == Source.SCHEDULER && isGivenToAnother(index);
            }
        }
        for (GpuReading gpu : gpus) {
            GpuTally tally = tallies.get(gpu.gpu().index());
            if (tally != null) {
                tally.take(gpu, clients, holders, ageSeconds, nowNanos);
            }
        }
        untilSeconds = ageSeconds;
        readings++;
        latest = gpus;
    }

    /** With MIG, Slurm counts slices, in no defined order. */
    private void match(GpuRequest request, List<GpuReading> gpus) {
        boolean sliced = request.source() != Source.USER && gpus.stream().anyMatch(GpuReading::sliced);
        List<Integer> minors = gpus.stream().map(GpuReading::minor).toList();
        requested = new HashSet<>();
        request.indexes().forEach(index -> requested.add(sliced ? -1 : numbering.driverIndex(index, minors)));
        whyUnmatched = gpus.stream()
                .filter(gpu -> gpu.minor() < 0)
                .flatMap(gpu -> Stream.ofNullable(gpu.problem()))
                .findFirst()
                .orElse(
                        "no process of the job was seen on it, and its number alone does not name one of the driver's GPUs");
    }

    /** As shards and MPS are. */
    private boolean isGivenToAnother(int index) {
        return !job.stopped()
                && monitor.sensors.stream()
                        .anyMatch(other -> !other.equals(this)
                                && other.requested.contains(index)
                                && !other.job.stopped()
                                && other.job.request().source() == Source.SCHEDULER);
    }
}
