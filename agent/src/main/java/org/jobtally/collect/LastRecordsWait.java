package org.jobtally.collect;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jobtally.collect.placement.JobProcesses;
import org.jobtally.collect.placement.TrackedProcess;
import org.jobtally.support.Log;

/** One wait for a job's last records, and for a look at the processes that are left. On the loop. */
final class LastRecordsWait {
    /** The listener pauses 10 ms between batches, and a process is counted one batch after its last record. */
    private static final long STEP_NANOS = 12_000_000;

    /** Past it the job closes, as incomplete if the agent is behind or its processes could not be read. */
    private static final long MAX_NANOS = 2_000_000_000;

    /** Past the deadline, a look that is only slow gets this much longer. */
    private static final long LOOK_GRACE_NANOS = 3_000_000_000L;

    private final Collector collector;
    private final JobProcesses members;
    private final LiveReader live;
    private final Account account;
    private final long deadlineNanos;
    private final CompletableFuture<Boolean> settled = new CompletableFuture<>();
    private boolean looked;

    LastRecordsWait(Collector collector, JobProcesses members, LiveReader live, Account account) {
        this.collector = collector;
        this.members = members;
        this.live = live;
        this.account = account;
        this.deadlineNanos = collector.context.nowNanos() + MAX_NANOS;
    }

    /** Completes on the loop, with whether the job fell quiet in time. */
    CompletableFuture<Boolean> start() {
        // Each read has its deadline, but a job can have very many processes.
        Future<?> timer = collector.context.after(MAX_NANOS + LOOK_GRACE_NANOS, this::giveUp);
        checkSoon();
        return settled.whenComplete((quiet, failure) -> timer.cancel(false));
    }

    private void checkSoon() {
        var unused = collector.context.after(collector.isListening() ? STEP_NANOS : 0, this::check);
    }

    private void check() {
        collector.passIfSilent();
        collector.attributor.settle();
        Log.ifFails("waiting for a job's last records", live.read().handle((awaited, failure) -> {
            looked |= failure == null;
            decide(failure == null && awaited == 0);
            return looked;
        }));
    }

    private void decide(boolean noneAwaited) {
        if (noneAwaited
                && collector.isCaughtUp()
                && collector.attributor.processesOf(members).stream().noneMatch(TrackedProcess::ending)) {
            settled.complete(true);
        } else if (collector.context.nowNanos() - deadlineNanos >= 0) {
            giveUp();
        } else {
            checkSoon();
        }
    }

    private void giveUp() {
        if (settled.isDone()) {
            return;
        }
        if (!collector.isCaughtUp()) {
            account.incomplete("the job ended while the agent was behind the kernel");
        }
        if (!looked) {
            account.incomplete("the processes that were left at the job's end could not be read");
        }
        settled.complete(false);
    }
}
