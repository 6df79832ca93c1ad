package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * The highest usage from one call to the next. From Linux 6.12, a write to v2's {@code memory.peak} resets it for that
 * descriptor, while whoever only reads the file still gets the peak of the cgroup's whole life.
 */
public final class IntervalPeak implements AutoCloseable {
    /** A spike between the read and the reset is in neither interval, so the reset must follow at once. */
    private static final long MAX_GAP_NANOS = 2_000_000;

    private final FileChannel file;
    private final ByteBuffer text = ByteBuffer.allocate(32);
    private boolean wasReset;

    private IntervalPeak(FileChannel file) {
        this.file = file;
    }

    /** Null on v1, whose one counter all readers share, and where the file is read-only. */
    public static @Nullable IntervalPeak open(Cgroup cgroup) {
        if (!cgroup.isV2()) {
            return null;
        }
        Path path = cgroup.directories().get(0).resolve("memory.peak");
        try {
            PosixFileAttributes attributes = Files.readAttributes(path, PosixFileAttributes.class);
            // The kernel's files have no size. One that has is a copy, which a write would spoil.
            return attributes.size() == 0 && attributes.permissions().contains(PosixFilePermission.OWNER_WRITE)
                    ? new IntervalPeak(FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE))
                    : null;
        } catch (IOException absent) {
            return null;
        }
    }

    /** Null if it is not known, as on the first call. */
    public @Nullable Long takeBytes() {
        boolean whole = wasReset;
        wasReset = false;
        try {
            long startNanos = System.nanoTime();
            int length = Math.max(0, file.read(text.clear(), 0));
            wasReset = file.write(ByteBuffer.wrap(new byte[] {'0'}), 0) > 0;
            return whole && System.nanoTime() - startNanos <= MAX_GAP_NANOS
                    ? new KernelFile(new String(text.array(), 0, length, StandardCharsets.ISO_8859_1)).number()
                    : null;
        } catch (IOException gone) {
            return null;
        }
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            Log.error("closing memory.peak", e);
        }
    }
}
