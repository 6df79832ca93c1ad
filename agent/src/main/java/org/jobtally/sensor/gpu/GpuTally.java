package org.jobtally.sensor.gpu;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Gpu;
import org.jobtally.model.GpuUse;
import org.jobtally.model.Known;
import org.jobtally.sensor.gpu.GpuReading.Client;
import org.jspecify.annotations.Nullable;

/** One job's use of one GPU so far. Each reading stands for the time since the one before. */
final class GpuTally {
    /** A longer time without a reading counts as neither busy nor idle. */
    private static final double MAX_GAP_SECONDS = 30;
    /** Further commands count as {@link CommandUse#OTHER}. */
    private static final int MAX_COMMANDS = 256;

    /** A command's part. It has held the job's GPUs for as long as it was charged with this one's idle time. */
    static final class Part {
        double busySeconds;
        boolean busyUnknown;
        double idleSeconds;
        double holdingSeconds;

        @Nullable
        Long peakBytes;
    }

    final BusySeries series = new BusySeries();
    final Map<String, Part> commands = new HashMap<>();
    /** Whether it is known to be the job's. */
    boolean confirmed;

    boolean shared;
    boolean used;
    /** Idle time in which no command held any of the job's GPUs. */
    double unheldSeconds;
    /** The job's age at the last reading. */
    double untilSeconds;

    private GpuUse last;
    private @Nullable Long lastNanos;
    private double busySeconds;
    private double idleSeconds;
    private double joules;
    private boolean energyLost;
    private boolean mayHaveMissedUse;
    private @Nullable Double energyCounter;
    private @Nullable Long peakBytes;

    GpuTally(Gpu gpu, double fromSeconds) {
        last = GpuUse.unknown(gpu, false, GpuSensor.NO_ANSWER_YET);
        untilSeconds = fromSeconds;
    }

    /** Goes on from an earlier agent's figures. The driver's counter has the energy of the time between. */
    GpuTally(GpuUse earlier, double ageSeconds) {
        last = earlier;
        untilSeconds = ageSeconds;
        confirmed = true;
        shared = earlier.shared();
        used = Objects.equals(earlier.used(), true);
        mayHaveMissedUse = earlier.used() == null;
        busySeconds = Objects.requireNonNullElse(earlier.busySeconds(), 0.0);
        idleSeconds = Objects.requireNonNullElse(earlier.idleSeconds(), 0.0);
        joules = Objects.requireNonNullElse(earlier.energyJoules(), 0.0);
        energyLost = earlier.energyJoules() == null;
        energyCounter = earlier.latest() == null ? null : earlier.latest().energyCounterJoules();
        peakBytes = earlier.peakMemoryBytes();
    }

    /** @param holders the job's commands that have a process on any of its GPUs */
    void take(GpuReading reading, GpuClients clients, Set<String> holders, double ageSeconds, long nowNanos) {
        List<Client> own = new ArrayList<>();
        for (Client client : reading.knownClients()) {
            shared |= clients.isForeign(client.pid());
            if (clients.commandOf(client.pid()) != null) {
                own.add(client);
            }
        }
        shared |= reading.sliced();
        used |= !own.isEmpty();
        if (!shared && own.size() < reading.knownClients().size()) {
            // Whose figures these are will be known by a later reading, which then stands for this time too.
            return;
        }
        double seconds = ageSeconds - untilSeconds;
        // What the first reading shows may be the work of the job before.
        boolean leftOver = lastNanos == null && own.isEmpty() && !used;
        Double busyShare = shared ? ownBusyShare(reading, own) : reading.busyShare();
        Long bytes = shared ? ownBytes(reading, own) : reading.memoryUsedBytes();
        peakBytes = Known.larger(peakBytes, leftOver && bytes != null ? Long.valueOf(0) : bytes);
        double counted = busyShare == null || seconds > MAX_GAP_SECONDS ? 0 : seconds;
        double busy = busyShare == null || leftOver ? 0 : busyShare * counted;
        used |= busy > 0 || (!shared && !leftOver && Objects.equals(reading.computed(), true));
        mayHaveMissedUse |= reading.computed() == null;
        busySeconds += busy;
        idleSeconds += counted - busy;
        series.add(ageSeconds - counted, ageSeconds, counted > 0 ? busy / counted : 0);
        charge(own, clients, busyShare == null ? null : Double.valueOf(busy));
        for (String holder : holders) {
            part(holder).idleSeconds += (counted - busy) / holders.size();
            part(holder).holdingSeconds += counted;
        }
        unheldSeconds += holders.isEmpty() ? counted - busy : 0;
        boolean hasEnergy = addEnergy(reading, seconds, lastNanos == null ? seconds : (nowNanos - lastNanos) / 1e9);
        untilSeconds = ageSeconds;
        lastNanos = nowNanos;
        last = describe(reading, busyShare != null, bytes, hasEnergy);
    }

    GpuUse use(boolean ended) {
        return !ended
                ? last
                : new GpuUse(
                        last.gpu(),
                        last.peakMemoryBytes(),
                        last.busySeconds(),
                        last.idleSeconds(),
                        last.energyJoules(),
                        last.shared(),
                        last.used(),
                        last.unknownReason(),
                        null);
    }

    private GpuUse describe(GpuReading reading, boolean hasBusy, @Nullable Long bytes, boolean hasEnergy) {
        boolean watchedThroughout = !mayHaveMissedUse
                && hasBusy
                && reading.clients() != null
                && busySeconds + idleSeconds >= untilSeconds - MAX_GAP_SECONDS;
        boolean whole = hasBusy && bytes != null && hasEnergy && reading.clients() != null;
        String reason = reading.sliced()
                ? "it is cut into MIG slices, of which the driver gives only each process's memory"
                : shared && (reading.problem() == null || (hasBusy && bytes != null))
                        ? "others used it too, so only the job's own processes count"
                        : whole
                                ? null
                                : Objects.requireNonNullElse(reading.problem(), "it was not read for part of the job");
        return new GpuUse(
                reading.gpu(),
                bytes == null ? null : peakBytes,
                hasBusy ? Double.valueOf(busySeconds) : null,
                hasBusy && !shared ? Double.valueOf(idleSeconds) : null,
                hasEnergy && !shared ? Double.valueOf(joules) : null,
                shared,
                (used || (watchedThroughout && !shared)) ? Boolean.valueOf(used) : null,
                reason,
                new GpuUse.Latest(bytes, shared ? null : energyCounter));
    }

    /** @param wallSeconds since the last reading, which is more than the job's {@code seconds} once it has stopped */
    private boolean addEnergy(GpuReading reading, double seconds, double wallSeconds) {
        Double counter = reading.energyCounterJoules();
        Double watts = reading.watts();
        if (counter != null && energyCounter != null && counter >= energyCounter) {
            joules += (counter - energyCounter) * (wallSeconds > seconds ? seconds / wallSeconds : 1);
        } else if (watts != null && seconds <= MAX_GAP_SECONDS) {
            // There is no counter, it has no earlier value yet, or the driver was loaded again.
            joules += watts * seconds;
        } else if (counter == null && energyCounter != null) {
            // The counter may come back with this time's energy.
            return false;
        } else {
            energyLost |= seconds > (counter == null ? 0 : MAX_GAP_SECONDS);
        }
        energyCounter = counter;
        return !energyLost;
    }

    /** Processes take turns on a GPU, so they share its busy time as their own shares stand to each other. */
    private void charge(List<Client> own, GpuClients clients, @Nullable Double busy) {
        Map<String, List<Client>> byCommand = own.stream()
                .collect(Collectors.groupingBy(client -> Objects.requireNonNull(clients.commandOf(client.pid()))));
        double all = busyShare(own);
        byCommand.forEach((command, processes) -> {
            Part part = part(command);
            part.peakBytes = Known.larger(part.peakBytes, bytes(processes));
            if (busy != null && (byCommand.size() == 1 || all > 0)) {
                part.busySeconds += busy * (all > 0 ? busyShare(processes) / all : 1);
            } else {
                part.busyUnknown |=
                        busy == null || (busy > 0 && processes.get(0).busyShare() == null);
            }
        });
    }

    private Part part(String command) {
        boolean fits = commands.size() < MAX_COMMANDS || commands.containsKey(command);
        return commands.computeIfAbsent(fits ? command : CommandUse.OTHER, unused -> new Part());
    }

    private static @Nullable Double ownBusyShare(GpuReading reading, List<Client> own) {
        boolean known = !reading.sliced()
                && reading.clients() != null
                && reading.knownClients().stream().allMatch(client -> client.busyShare() != null);
        return known ? Double.valueOf(Math.min(1, busyShare(own))) : null;
    }

    private static @Nullable Long ownBytes(GpuReading reading, List<Client> own) {
        return reading.clients() == null ? null : bytes(own);
    }

    private static double busyShare(List<Client> processes) {
        double sum = 0;
        for (Client process : processes) {
            sum += Objects.requireNonNullElse(process.busyShare(), 0.0);
        }
        return sum;
    }

    static @Nullable Long bytes(List<Client> processes) {
        long sum = 0;
        for (Client process : processes) {
            if (process.memoryBytes() == null) {
                return null;
            }
            sum += process.memoryBytes();
        }
        return sum;
    }
}
