package org.jobtally.cli.run;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import jnr.constants.platform.Signal;
import jnr.posix.util.SunMiscSignal;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the signals that were sent to this process alone. One that was sent to the whole process group, as Ctrl-C
 * is, has reached the command already, and many programs take a second one as an order to skip their clean-up.
 *
 * <p>Java does not say who sent a signal. So a witness sits in the group with all signals blocked: a signal that is
 * pending there went to everyone.
 */
final class SignalRelay implements AutoCloseable {
    private static final List<Signal> RELAYED =
            List.of(Signal.SIGHUP, Signal.SIGINT, Signal.SIGTERM, Signal.SIGUSR1, Signal.SIGUSR2, Signal.SIGALRM);
    /** Schedulers signal a job's processes one by one. */
    private static final long WITNESS_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int CLOSE_ON_EXEC = 0x80000;

    private final Child child;
    private int witnessPid;
    /** The witness reads this pipe, so it ends with this process however that ends. */
    private int witnessPipe = -1;
    /** Signals that an earlier witness saw, and whose handlers have yet to run here. */
    private long witnessed;

    private @Nullable Long obeyFromNanos;

    SignalRelay(Child child) {
        this.child = child;
        replaceWitness();
        // The JVM would print its threads; the terminal sends this one to the command itself.
        Posix.C.signal(Posix.SIGQUIT, Posix.SIG_IGN);
        for (Signal signal : RELAYED) {
            SunMiscSignal.signal(signal, this::hear);
        }
    }

    /** The JVM calls this on a new thread for each signal. */
    private void hear(int signal) {
        LockSupport.parkNanos(WITNESS_DELAY_NANOS);
        relay(signal);
    }

    private synchronized void relay(int signal) {
        if (child.ended()) {
            if (obeyFromNanos != null && System.nanoTime() - obeyFromNanos > 0) {
                System.exit(Ending.SIGNAL_EXIT_BASE + signal);
            }
            return;
        }
        long pending = pendingAtWitness();
        if (pending != 0) {
            witnessed |= pending;
            replaceWitness();
        }
        long bit = 1L << (signal - 1);
        boolean delivered = (witnessed & bit) != 0 && Posix.C.getpgid(child.pid()) == Posix.C.getpgid(0);
        witnessed &= ~bit;
        if (!delivered) {
            child.signal(signal);
        }
    }

    /** Lets a signal end this process, should writing the report take long. The one that ended the command will not. */
    synchronized void obeyLaterSignals() {
        obeyFromNanos = System.nanoTime() + GRACE_NANOS;
    }

    private long pendingAtWitness() {
        String pending = ProcessTree.status(witnessPid, "ShdPnd");
        // With no witness, twice is better than never.
        return pending == null ? 0 : Long.parseUnsignedLong(pending, 16);
    }

    private synchronized void replaceWitness() {
        close();
        int[] ends = new int[2];
        if (Posix.C.pipe2(ends, CLOSE_ON_EXEC) != 0) {
            return;
        }
        witnessPipe = ends[1];
        try {
            List<RawText> cat = List.of(RawText.of(Spawn.systemProgram("cat")));
            witnessPid = Spawn.start(cat, List.of(), Map.of(0, ends[0], 1, ends[0]), true);
        } catch (IOException e) {
            Log.warn("a signal may reach the command twice: " + e.getMessage());
        } finally {
            Posix.C.close(ends[0]);
        }
    }

    /** Whether a child of this process is ours and not the job's. */
    synchronized boolean isWitness(int pid) {
        return pid == witnessPid;
    }

    @Override
    public synchronized void close() {
        if (witnessPipe >= 0) {
            Posix.C.close(witnessPipe);
        }
        witnessPipe = -1;
        witnessPid = 0;
    }
}
