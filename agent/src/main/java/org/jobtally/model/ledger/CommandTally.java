package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** One command's processes in one job. */
final class CommandTally {
    /** Further scripts count in their command alone. */
    private static final int MAX_SCRIPTS = 32;

    private static final int SHOWN_SCRIPTS = 8;
    /** Band 0 ends at 1 MiB, and each later one at twice the one before. */
    private static final int BANDS = 26;

    /** Version 1 has neither part: all of a command waited if it was a {@code launcher}, and else worked. */
    record Saved(
            Sums.Saved sums,
            @Nullable Boolean launcher,
            Series.@Nullable Saved rssByteNanos,
            Series.Saved activeNanos,
            Presence.@Nullable Saved working,
            Presence.@Nullable Saved waiting,
            List<Sums.Saved> scripts,
            List<CommandUse.PeakBand> peaks) {}

    final String name;
    final Sums sums;
    final Coverage active;
    final Presence working;
    /** Its launchers. A driver and the scripts that it starts can be one command. */
    final Presence waiting;

    private final NamedSums scripts = new NamedSums(MAX_SCRIPTS);
    private final long[] peaks = new long[BANDS];

    CommandTally(String name) {
        this(name, new Sums(), new Coverage(new Series()), new Presence(), new Presence());
    }

    private CommandTally(String name, Sums sums, Coverage active, Presence working, Presence waiting) {
        this.name = name;
        this.sums = sums;
        this.active = active;
        this.working = working;
        this.waiting = waiting;
    }

    void add(ProcessFigures process, boolean waited, long fromNanos, long toNanos, long bucketNanos) {
        sums.add(process);
        Sums script = scripts.getOrAdd(process.script);
        if (script != null) {
            script.add(process);
        }
        peaks[band(process.ownRssBytes())]++;
        active.add(fromNanos, toNanos, bucketNanos);
        (waited ? waiting : working).add(fromNanos, toNanos, bucketNanos, process.ownRssBytes());
    }

    void halve() {
        active.nanos().halve();
        working.halve();
        waiting.halve();
    }

    double rssByteNanos(int bucket) {
        return working.rssByteNanos().get(bucket) + waiting.rssByteNanos().get(bucket);
    }

    CommandUse toUse(boolean launcher, double activeSeconds, @Nullable Double wastedByteSeconds) {
        Usage usage = sums.usage()
                .with(Figure.LAUNCHER, launcher)
                .with(Figure.ACTIVE_SECONDS, activeSeconds)
                .with(Figure.WASTED_BYTE_SECONDS, wastedByteSeconds);
        return new CommandUse(name, CommandUse.withWastedBytes(usage), leadingScripts(), peakBands());
    }

    CommandTally copy() {
        CommandTally copy = new CommandTally(name, sums.copy(), active.copy(), working.copy(), waiting.copy());
        copy.scripts.restore(scripts.save());
        System.arraycopy(peaks, 0, copy.peaks, 0, BANDS);
        return copy;
    }

    Saved save() {
        return new Saved(
                sums.save(name),
                null,
                null,
                active.nanos().save(),
                working.save(),
                waiting.save(),
                scripts.save(),
                peakBands());
    }

    static CommandTally restore(Saved saved) {
        Presence.Saved whole =
                saved.rssByteNanos() == null ? null : new Presence.Saved(saved.rssByteNanos(), saved.activeNanos());
        boolean launcher = Boolean.TRUE.equals(saved.launcher());
        CommandTally tally = new CommandTally(
                saved.sums().name(),
                Sums.restore(saved.sums()),
                new Coverage(Series.restore(saved.activeNanos())),
                Presence.restore(whole == null || launcher ? saved.working() : whole),
                Presence.restore(whole == null || !launcher ? saved.waiting() : whole));
        tally.scripts.restore(saved.scripts());
        for (CommandUse.PeakBand band : saved.peaks()) {
            tally.peaks[band(band.upToBytes())] = band.processes();
        }
        return tally;
    }

    private List<CommandUse.Script> leadingScripts() {
        List<Sums.Saved> all = scripts.save();
        all.sort(Comparator.comparingLong(Sums.Saved::cpuNanos).reversed().thenComparing(Sums.Saved::name));
        List<CommandUse.Script> leading = new ArrayList<>();
        for (Sums.Saved script : all.subList(0, Math.min(SHOWN_SCRIPTS, all.size()))) {
            leading.add(new CommandUse.Script(
                    script.name(), script.processes(), script.cpuNanos() / 1e9, script.peakRssBytes()));
        }
        return List.copyOf(leading);
    }

    private List<CommandUse.PeakBand> peakBands() {
        List<CommandUse.PeakBand> bands = new ArrayList<>();
        for (int band = 0; band < BANDS; band++) {
            if (peaks[band] > 0) {
                bands.add(new CommandUse.PeakBand(Sizes.MIB << band, peaks[band]));
            }
        }
        return List.copyOf(bands);
    }

    private static int band(long bytes) {
        return Math.min(BANDS - 1, Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, bytes - 1) / Sizes.MIB));
    }
}
