package org.jobtally.cli;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jobtally.report.Terminal;
import org.jobtally.store.Progress;
import org.jobtally.support.Amounts;

/** A count on one line of a terminal, which appears only if the read lasts, and goes when it ends. */
final class ProgressLine implements Progress, AutoCloseable {
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Consumer<String> terminal;
    private final LongSupplier nanoClock;
    private long shownNanos;
    private int shownLength;

    ProgressLine(Consumer<String> terminal, LongSupplier nanoClock) {
        this.terminal = terminal;
        this.nanoClock = nanoClock;
        this.shownNanos = nanoClock.getAsLong();
    }

    static ProgressLine onStderr() {
        return new ProgressLine(Terminal.isOn(2) ? System.err::print : text -> {}, System::nanoTime);
    }

    @Override
    public void read(long records) {
        long now = nanoClock.getAsLong();
        if (now - shownNanos >= PAUSE_NANOS) {
            String text = "Read " + Amounts.count(records, "record") + "...";
            terminal.accept("\r" + text);
            shownNanos = now;
            shownLength = Math.max(shownLength, text.length());
        }
    }

    @Override
    public void close() {
        if (shownLength > 0) {
            terminal.accept("\r" + " ".repeat(shownLength) + "\r");
        }
    }
}
