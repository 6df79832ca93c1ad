package org.jobtally.bench;

import java.util.Set;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ledger.Ledger;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

@State(Scope.Thread)
public class LedgerBenchmark {
    private static final long NANOS_BETWEEN_EXITS = 5000;

    /** Whether each process is as old as the job, and so spans every time bucket; otherwise it lives 1 ms. */
    @Param({"false", "true"})
    public boolean longLived;

    private final Ledger ledger = new Ledger(Set.of());
    private final ProcessFigures process = new ProcessFigures();
    private long endNanos = 1_000_000;

    @Setup
    public void describeAProcess() {
        process.step = "0";
        process.exited = true;
        process.hasActivity = true;
        process.userNanos = 700_000;
        process.peakRssBytes = 4 << 20;
    }

    @Benchmark
    public long addProcess() {
        endNanos += NANOS_BETWEEN_EXITS;
        process.pid = (process.pid + 1) % Storm.PIDS;
        process.command = Storm.commandOf(process.pid);
        process.elapsedNanos = longLived ? endNanos : 1_000_000;
        process.startOffsetNanos = endNanos - process.elapsedNanos;
        ledger.add(process, 0);
        return ledger.processes();
    }
}
