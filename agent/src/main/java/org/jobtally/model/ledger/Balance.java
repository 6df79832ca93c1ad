package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * The waste arithmetic. Each bucket's time is of three kinds: some command works, only launchers run, or nothing does.
 * The memory used is what the cgroup's readings say, or else the sum of the live processes' peaks, capped at the job's
 * peak. The rest of the request is waste. Time for which the job was suspended is charged to nobody.
 */
public final class Balance {
    private static final int TIMELINE_COMMANDS = 12;
    private static final int WAITING_PER_WORK = 20;

    private final Ledger ledger;
    private final Buckets buckets;
    private final boolean wasteKnown;
    private final double requestedBytes;
    private final double peakBytes;
    private final List<CommandTally> commands;
    private final double[] activeNanos;
    private final Group workers;
    private final Group launchers;
    private final double[] usedByteNanos;
    private double idleByteNanos;

    Balance(Ledger ledger, Buckets buckets, @Nullable Long requestedBytes, @Nullable Long peakBytes) {
        this.ledger = ledger;
        this.buckets = buckets;
        this.wasteKnown = requestedBytes != null && peakBytes != null;
        this.requestedBytes = requestedBytes == null ? 0 : (double) requestedBytes;
        this.peakBytes = peakBytes == null ? Double.MAX_VALUE : (double) peakBytes;
        this.commands = List.copyOf(ledger.commands.values());
        this.activeNanos = new double[commands.size()];
        this.workers = new Group(commands, command -> command.working);
        this.launchers = new Group(commands, command -> command.waiting);
        this.usedByteNanos = new double[buckets.count()];
        for (int bucket = 0; bucket < usedByteNanos.length; bucket++) {
            settle(bucket);
        }
    }

    public @Nullable Double idleByteSeconds() {
        return wasteKnown ? idleByteNanos / 1e9 : null;
    }

    public @Nullable Double wastedByteSeconds() {
        return wasteKnown ? (idleByteNanos + workers.chargedInAll + launchers.chargedInAll) / 1e9 : null;
    }

    public double busiestCpus(int usableCpus) {
        return ledger.cpu.busiestCpus(buckets, usableCpus);
    }

    /** The time for which it could not run. A kernel that counts the waits for a CPU always has some to show. */
    public Usage waits() {
        double waitNanos = ledger.cpu.waiting.sum();
        Usage usage = Usage.UNKNOWN.with(
                Figure.SUSPENDED_SECONDS, ledger.suspensions.nanos().sum() / 1e9);
        return waitNanos == 0
                ? usage
                : usage.with(Figure.CPU_WAIT_SECONDS, waitNanos / 1e9)
                        .with(Figure.WANTED_CPUS, ledger.cpu.wantedCpus(buckets));
    }

    public List<CommandUse> commands() {
        List<CommandUse> uses = new ArrayList<>();
        for (int i = 0; i < commands.size(); i++) {
            Double wasted = wasteKnown ? (workers.chargedByteNanos[i] + launchers.chargedByteNanos[i]) / 1e9 : null;
            // A driver stays a launcher beside the odd brief fork of its own.
            boolean launcher = launchers.activeNanosInAll[i] > WAITING_PER_WORK * workers.activeNanosInAll[i];
            uses.add(commands.get(i).toUse(launcher, activeNanos[i] / 1e9, wasted));
        }
        uses.sort(CommandUse.BY_WASTE);
        return List.copyOf(uses);
    }

    public Timeline timeline() {
        List<Double> busyCpus = new ArrayList<>();
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            busyCpus.add((double) Math.round(ledger.cpu.busyCpus(bucket, buckets) * 100) / 100);
        }
        List<CommandTally> largest = new ArrayList<>(ledger.commands.values());
        largest.sort(Comparator.comparingDouble((CommandTally command) -> -weight(command))
                .thenComparing(command -> command.name));
        List<Timeline.Series> series = new ArrayList<>();
        for (CommandTally command : largest.subList(0, Math.min(TIMELINE_COMMANDS, largest.size()))) {
            series.add(new Timeline.Series(command.name, means(command::rssByteNanos)));
        }
        return new Timeline(
                buckets.widthNanos() / 1e9,
                means(bucket -> usedByteNanos[bucket]),
                List.copyOf(busyCpus),
                List.copyOf(series));
    }

    /** By the sum of squares, so that a tall spike ranks beside a long plateau. */
    private double weight(CommandTally command) {
        double weight = 0;
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            weight += command.rssByteNanos(bucket) * command.rssByteNanos(bucket);
        }
        return weight;
    }

    private List<Long> means(IntToDoubleFunction byteNanos) {
        List<Long> means = new ArrayList<>();
        for (int bucket = 0; bucket < buckets.count(); bucket++) {
            means.add(Math.round(byteNanos.applyAsDouble(bucket) / buckets.lengthNanos(bucket)));
        }
        return List.copyOf(means);
    }

    private void settle(int bucket) {
        double length = buckets.lengthNanos(bucket);
        double unsuspended = Math.max(0, 1 - ledger.suspensions.nanos().get(bucket) / length);
        workers.load(bucket, length, unsuspended);
        launchers.load(bucket, length, unsuspended);
        for (int i = 0; i < activeNanos.length; i++) {
            activeNanos[i] += Math.min(length, commands.get(i).active.nanos().get(bucket)) * unsuspended;
        }
        double workNanos = Math.min(Math.min(length, ledger.work.nanos().get(bucket)), workers.activeSum);
        double anyNanos =
                Math.max(workNanos, Math.min(length, ledger.any.nanos().get(bucket)));
        double launchNanos = Math.min(anyNanos - workNanos, launchers.activeSum);
        double idleNanos = Math.max(0, length - workNanos - launchNanos);

        double need = ledger.needByteNanos.get(bucket) / length;
        double launcherBytes = anyNanos > 0 ? launchers.rssSum / anyNanos : 0;
        double workerBytes = workNanos > 0 ? workers.rssSum / workNanos : 0;
        double atWork = Math.max(need, workerBytes + launcherBytes);
        double atLaunch = Math.max(need, launcherBytes);
        double idle = need;
        Long cgroupPeakBytes = ledger.cgroupPeakBytes;
        if (cgroupPeakBytes != null && need > 0) {
            // The need is the bucket's mean. As far as their peaks allow, it was held while the workers ran.
            double restNanos = length - workNanos;
            double ofWorkers = need + (need - Math.min(need, launcherBytes)) * restNanos / Math.max(1, workNanos);
            atWork = Math.min(atWork, ofWorkers);
            idle = restNanos >= 1 ? Math.max(0, need - (atWork - need) * workNanos / restNanos) : need;
            atLaunch = idle;
            // A process that is larger than its cgroup ever was has mapped what another job cached.
            atWork += Math.max(0, Math.min(peakBytes, workerBytes) - (double) cgroupPeakBytes);
        }
        double usedAtWork = Math.min(peakBytes, atWork);
        double usedAtLaunch = Math.min(peakBytes, atLaunch);
        double usedIdle = Math.min(peakBytes, idle);

        usedByteNanos[bucket] = usedAtWork * workNanos + usedAtLaunch * launchNanos + usedIdle * idleNanos;
        workers.charge(workNanos, unsuspended * Math.max(0, requestedBytes - usedAtWork));
        launchers.charge(launchNanos, unsuspended * Math.max(0, requestedBytes - usedAtLaunch));
        idleByteNanos += idleNanos * unsuspended * Math.max(0, requestedBytes - usedIdle);
    }

    /** The part of each command that shares in one kind of time. */
    private static final class Group {
        final List<Presence> commands;
        final double[] chargedByteNanos;
        final double[] activeNanosInAll;
        double chargedInAll;
        double activeSum;
        double rssSum;

        private final double[] activeNanos;
        private final double[] weights;

        Group(List<CommandTally> all, Function<CommandTally, Presence> part) {
            commands = all.stream().map(part).toList();
            chargedByteNanos = new double[commands.size()];
            activeNanosInAll = new double[commands.size()];
            activeNanos = new double[commands.size()];
            weights = new double[commands.size()];
        }

        void load(int bucket, double length, double unsuspended) {
            activeSum = 0;
            rssSum = 0;
            for (int i = 0; i < weights.length; i++) {
                Presence command = commands.get(i);
                activeNanos[i] = Math.min(length, command.active().nanos().get(bucket));
                activeNanosInAll[i] += activeNanos[i] * unsuspended;
                activeSum += activeNanos[i];
                rssSum += command.rssByteNanos().get(bucket);
                // One byte more, so that a process with no known size still takes the time in which it ran alone.
                weights[i] = activeNanos[i] > 0 ? command.rssByteNanos().get(bucket) + activeNanos[i] : 0;
            }
        }

        /**
         * Shares out the time in proportion to memory, but gives no command more than it ran. That is exact both for
         * commands that ran together and for commands that took turns within the bucket.
         */
        void charge(double nanos, double wastedBytes) {
            chargedInAll += nanos * wastedBytes;
            double left = nanos;
            while (left > 0) {
                double weightSum = 0;
                for (double weight : weights) {
                    weightSum += weight;
                }
                double perWeight = weightSum > 0 ? left / weightSum : 0;
                boolean capped = false;
                for (int i = 0; i < weights.length; i++) {
                    if (weights[i] > 0 && weights[i] * perWeight >= activeNanos[i]) {
                        chargedByteNanos[i] += activeNanos[i] * wastedBytes;
                        left -= activeNanos[i];
                        weights[i] = 0;
                        capped = true;
                    }
                }
                if (!capped) {
                    for (int i = 0; i < weights.length; i++) {
                        chargedByteNanos[i] += weights[i] * perWeight * wastedBytes;
                    }
                    return;
                }
            }
        }
    }
}
