package org.jobtally.cli.run;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import jnr.constants.platform.Signal;
import jnr.posix.util.SunMiscSignal;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.server.runs.Ending;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the signals that were sent to this process alone. One that was sent to the whole process group, as Ctrl-C
 * is, has reached the command already, and many programs take a second one as an order to skip their clean-up.
 *
 * <p>Java does not say who sent a signal. So a probe process sits in the group with all signals blocked: a signal that is
 * pending there went to everyone.
 */
final class SignalRelay implements AutoCloseable {
    private static final List<Signal> RELAYED =
            List.of(Signal.SIGHUP, Signal.SIGINT, Signal.SIGTERM, Signal.SIGUSR1, Signal.SIGUSR2, Signal.SIGALRM);
    /** Schedulers signal a job's processes one by one. */
    private static final long PROBE_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final Child child;
    private int probePid;
    /** The probe reads this pipe, so it ends with this process however that ends. */
    private int probePipe = -1;
    /** Signals that an earlier probe saw, and whose handlers have yet to run here. */
    private long probed;

    private @Nullable Long obeyFromNanos;

    SignalRelay(Child child) {
        this.child = child;
        replaceProbe();
        // The JVM would print its threads; the terminal sends this one to the command itself.
        Posix.SIGNAL.call(Posix.SIGQUIT, Posix.SIG_IGN);
        for (Signal signal : RELAYED) {
            SunMiscSignal.signal(signal, this::onSignal);
        }
    }

    /** The JVM calls this on a new thread for each signal. */
    private void onSignal(int signal) {
        LockSupport.parkNanos(PROBE_DELAY_NANOS);
        relay(signal);
    }

    private synchronized void relay(int signal) {
        if (child.ended()) {
            if (obeyFromNanos != null && System.nanoTime() - obeyFromNanos > 0) {
                System.exit(Ending.SIGNAL_EXIT_BASE + signal);
            }
            return;
        }
        long pending = pendingAtProbe();
        if (pending != 0) {
            probed |= pending;
            replaceProbe();
        }
        long bit = 1L << (signal - 1);
        boolean delivered = (probed & bit) != 0 && Posix.GETPGID.call(child.pid()) == Posix.GETPGID.call(0);
        probed &= ~bit;
        if (!delivered) {
            child.signal(signal);
        }
    }

    /** Lets a signal end this process, should writing the report take long. The one that ended the command will not. */
    synchronized void obeyLaterSignals() {
        obeyFromNanos = System.nanoTime() + GRACE_NANOS;
    }

    private long pendingAtProbe() {
        ProcessStatus probe = ProcFiles.SYSTEM.status(probePid);
        // With no probe, twice is better than never.
        return probe == null ? 0 : Long.parseUnsignedLong(probe.field("ShdPnd"), 16);
    }

    private synchronized void replaceProbe() {
        close();
        try {
            int[] ends = Posix.pipe();
            probePipe = ends[1];
            try {
                // A shell, since a job around this run charges no waste to a launcher.
                List<RawText> shell =
                        Stream.of("/bin/sh", "-c", "read -r _").map(RawText::of).toList();
                probePid = Spawn.start(shell, List.of(), Map.of(0, ends[0]), true);
            } finally {
                Posix.CLOSE.call(ends[0]);
            }
        } catch (IOException e) {
            Log.warn("a signal may reach the command twice: " + e.getMessage());
        }
    }

    /** Whether a child of this process is ours and not the job's. */
    synchronized boolean isProbe(int pid) {
        return pid == probePid;
    }

    @Override
    public synchronized void close() {
        if (probePipe >= 0) {
            Posix.CLOSE.call(probePipe);
        }
        probePipe = -1;
        probePid = 0;
    }
}
