package org.jobtally.model.advice;

import org.jobtally.support.Sizes;

/** A size to type: two significant digits, rounded up. */
record MemorySize(long bytes) {
    private static final long WHOLE_GIB_FROM_BYTES = 10_000 * Sizes.MIB;

    static MemorySize atLeast(double bytes) {
        long unit = bytes > WHOLE_GIB_FROM_BYTES ? Sizes.GIB : Sizes.MIB;
        long units = Math.max(1, (long) Math.ceil(Math.min(bytes, 0x1p62) / unit));
        long step = 1;
        while (units > 100 * step) {
            step *= 10;
        }
        return new MemorySize((units + step - 1) / step * step * unit);
    }

    @Override
    public String toString() {
        return bytes % Sizes.GIB == 0 ? bytes / Sizes.GIB + "G" : bytes / Sizes.MIB + "M";
    }
}
