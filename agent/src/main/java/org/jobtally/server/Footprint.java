package org.jobtally.server;

import java.io.IOException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.proc.OwnPages;
import org.jobtally.support.Log;

/** Gives back what start-up and the first use of each part leave resident: soon at first, and then ever less often. */
final class Footprint {
    private static final long FIRST_SECONDS = 10;
    private static final long LONGEST_SECONDS = 900;

    private final OwnPages pages;
    private final ScheduledExecutorService loop;

    private Footprint(OwnPages pages, ScheduledExecutorService loop) {
        this.pages = pages;
        this.loop = loop;
    }

    /** @param loop is held for a millisecond or two each time, so it is not the kernel's */
    static void keepSmall(ScheduledExecutorService loop) {
        try {
            new Footprint(new OwnPages(), loop).releaseIn(FIRST_SECONDS);
        } catch (IOException | UnsatisfiedLinkError e) {
            Log.warn("cannot give back unused memory: " + e.getMessage());
        }
    }

    private void releaseIn(long seconds) {
        Runnable release = () -> {
            pages.release();
            releaseIn(Math.min(LONGEST_SECONDS, 2 * seconds));
        };
        var unused = loop.schedule(Log.guarded("giving back memory", release), seconds, TimeUnit.SECONDS);
    }
}
