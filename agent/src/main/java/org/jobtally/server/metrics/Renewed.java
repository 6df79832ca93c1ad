package org.jobtally.server.metrics;

import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jobtally.support.Log;
import org.jobtally.support.config.ConfigException;

/** A credential that is read again when used, at most once a minute, so that renewing it takes no restart. */
final class Renewed<T> implements Supplier<T> {
    private static final long FRESH_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Supplier<T> read;
    private final Executor reader;
    private final LongSupplier nanoClock;
    private volatile T value;
    private long readNanos;

    /** @param read throws {@link ConfigException}; only the first failure is passed on */
    Renewed(Supplier<T> read, Executor reader, LongSupplier nanoClock) {
        this.read = read;
        this.reader = reader;
        this.nanoClock = nanoClock;
        value = read.get();
        readNanos = nanoClock.getAsLong();
    }

    /** Never waits for the file. */
    @Override
    public synchronized T get() {
        if (nanoClock.getAsLong() - readNanos >= FRESH_NANOS) {
            readNanos = nanoClock.getAsLong();
            reader.execute(this::renew);
        }
        return value;
    }

    private void renew() {
        try {
            value = read.get();
        } catch (ConfigException e) {
            Log.warn(e.getMessage() + "; the earlier one stays in use");
        }
    }
}
