package org.jobtally.server;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.Libc;
import org.jobtally.support.Log;

/** Gives back the C heap that start-up and the compiler have used and freed: soon at first, and then ever less often. */
final class Footprint {
    private static final long FIRST_SECONDS = 10;
    private static final long LONGEST_SECONDS = 900;

    private Footprint() {}

    /** @param loop is held for a millisecond or two each time, so it is not the kernel's */
    static void keepSmall(ScheduledExecutorService loop) {
        trimIn(FIRST_SECONDS, loop);
    }

    private static void trimIn(long seconds, ScheduledExecutorService loop) {
        Runnable trim = () -> {
            Libc.trimHeap();
            trimIn(Math.min(LONGEST_SECONDS, 2 * seconds), loop);
        };
        var unused = loop.schedule(Log.guarded("giving back memory", trim), seconds, TimeUnit.SECONDS);
    }
}
