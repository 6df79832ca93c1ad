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

    record Saved(
            Sums.Saved sums,
            boolean launcher,
            Series.Saved rssByteNanos,
            Series.Saved activeNanos,
            List<Sums.Saved> scripts,
            List<CommandUse.PeakBand> peaks) {}

    final String name;
    final boolean launcher;
    final Sums sums;
    final Series rssByteNanos;
    final Coverage active;

    private final NamedSums scripts = new NamedSums(MAX_SCRIPTS);
    private final long[] peaks = new long[BANDS];

    CommandTally(String name, boolean launcher) {
        this(name, launcher, new Sums(), new Series(), new Coverage(new Series()));
    }

    private CommandTally(String name, boolean launcher, Sums sums, Series rssByteNanos, Coverage active) {
        this.name = name;
        this.launcher = launcher;
        this.sums = sums;
        this.rssByteNanos = rssByteNanos;
        this.active = active;
    }

    void add(ProcessFigures process, long fromNanos, long toNanos, long bucketNanos) {
        sums.add(process);
        Sums script = scripts.getOrAdd(process.script);
        if (script != null) {
            script.add(process);
        }
        peaks[band(process.peakRssBytes)]++;
        rssByteNanos.add(fromNanos, toNanos, bucketNanos, (double) (process.peakRssBytes - process.inheritedRssBytes));
        active.add(fromNanos, toNanos, bucketNanos);
    }

    CommandUse toUse(double activeSeconds, @Nullable Double wastedByteSeconds) {
        Usage usage = sums.usage()
                .with(Figure.LAUNCHER, launcher)
                .with(Figure.ACTIVE_SECONDS, activeSeconds)
                .with(Figure.WASTED_BYTE_SECONDS, wastedByteSeconds);
        return new CommandUse(name, CommandUse.withWastedBytes(usage), leadingScripts(), peakBands());
    }

    CommandTally copy() {
        CommandTally copy = new CommandTally(name, launcher, sums.copy(), rssByteNanos.copy(), active.copy());
        copy.scripts.restore(scripts.save());
        System.arraycopy(peaks, 0, copy.peaks, 0, BANDS);
        return copy;
    }

    Saved save() {
        return new Saved(
                sums.save(name), launcher, rssByteNanos.save(), active.nanos().save(), scripts.save(), peakBands());
    }

    static CommandTally restore(Saved saved) {
        CommandTally tally = new CommandTally(
                saved.sums().name(),
                saved.launcher(),
                Sums.restore(saved.sums()),
                Series.restore(saved.rssByteNanos()),
                new Coverage(Series.restore(saved.activeNanos())));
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
