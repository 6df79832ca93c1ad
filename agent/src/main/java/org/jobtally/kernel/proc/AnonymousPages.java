package org.jobtally.kernel.proc;

/**
 * What page tables hold of anonymous memory. A process that is exiting holds none.
 *
 * @param freeBytes given back with {@code MADV_FREE}, and not used since
 */
public record AnonymousPages(long usedBytes, long freeBytes) {
    public static final AnonymousPages NONE = new AnonymousPages(0, 0);

    public AnonymousPages plus(AnonymousPages other) {
        return new AnonymousPages(usedBytes + other.usedBytes, freeBytes + other.freeBytes);
    }
}
