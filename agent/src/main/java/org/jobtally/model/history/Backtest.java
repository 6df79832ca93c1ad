package org.jobtally.model.history;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * What following the advice would have done to the whole runs. A run that it kills wastes all that it held, and is
 * tried again with double.
 */
public record Backtest(
        long runs, long killed, long timedOut, double unusedByteSeconds, double unusedAsRequestedByteSeconds) {
    static final Backtest NONE = new Backtest(0, 0, 0, 0, 0);

    /** Advises each of a group's runs, which are in the order of their starts, from those that had ended before it. */
    Backtest plus(List<PastRun> runs, Sizer sizer) {
        PriorityQueue<PastRun> running = new PriorityQueue<>(Comparator.comparingDouble(PastRun::endSeconds));
        Backtest sum = this;
        for (PastRun run : runs) {
            while (!running.isEmpty() && running.element().endSeconds() < run.startSeconds()) {
                sizer.add(running.remove());
            }
            running.add(run);
            if (run.result() == PastRun.Result.WHOLE && run.request().bytes() > 0) {
                sum = sum.plus(run, sizer.next(run.request()));
            }
        }
        return sum;
    }

    private Backtest plus(PastRun run, ResourceRequest advised) {
        ResourceRequest asked = run.request();
        // A run that got by on less than its need would have done so again.
        long needBytes = advised.bytes() >= asked.bytes() ? Math.min(run.bytes(), advised.bytes()) : run.bytes();
        double lostBytes = 0;
        double heldBytes = (double) advised.bytes();
        for (; heldBytes < needBytes; heldBytes *= 2) {
            lostBytes += heldBytes;
        }
        boolean late = advised.seconds() != asked.seconds() && run.runSeconds() > advised.seconds();
        return new Backtest(
                runs + 1,
                killed + (lostBytes > 0 ? 1 : 0),
                timedOut + (late ? 1 : 0),
                unusedByteSeconds + (lostBytes + heldBytes - needBytes) * run.nodeSeconds(),
                unusedAsRequestedByteSeconds + Math.max(0, asked.bytes() - run.bytes()) * run.nodeSeconds());
    }
}
