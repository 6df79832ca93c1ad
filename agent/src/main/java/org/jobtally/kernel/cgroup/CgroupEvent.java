package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.Libc;
import org.jspecify.annotations.Nullable;

/**
 * An eventfd that a v1 memory cgroup signals for one event, and when it is removed. Closing it withdraws the request,
 * and leaves the cgroup as it was.
 *
 * <p>Never ask for two thresholds on one eventfd: older kernels can crash if it closes while another is registered.
 */
public final class CgroupEvent implements AutoCloseable {
    private final int fd;
    private final ByteBuffer count = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
    private KernelLoop.@Nullable Watch watch;
    private long signals;

    private CgroupEvent(Path memory, String file, String argument) throws IOException {
        int subject = Libc.open(memory.resolve(file), Libc.O_RDONLY);
        try {
            fd = Libc.eventfd();
            try {
                Files.writeString(
                        memory.resolve("cgroup.event_control"),
                        fd + " " + subject + " " + argument,
                        StandardOpenOption.WRITE);
            } catch (IOException e) {
                Libc.close(fd);
                throw e;
            }
        } finally {
            Libc.close(subject);
        }
    }

    /** One signal for each crossing, up or down. Blocks for an RCU grace period, about 10 ms. */
    public static CgroupEvent crossing(Path memory, long usageBytes) throws IOException {
        return new CgroupEvent(memory, "memory.usage_in_bytes", Long.toString(usageBytes));
    }

    /** Also for reclaim in a descendant that has a listener of its own. */
    public static CgroupEvent reclaim(Path memory) throws IOException {
        return new CgroupEvent(memory, "memory.pressure_level", "low,hierarchy");
    }

    public void listen(KernelLoop loop, Runnable signalled) {
        watch = loop.watch(fd, signalled);
    }

    /** All signals so far. If they cannot be read, there may have been any number. */
    public long signals() {
        try {
            signals += Libc.read(fd, count.array()) == Long.BYTES ? count.getLong(0) : 0;
            return signals;
        } catch (IOException e) {
            return Long.MAX_VALUE;
        }
    }

    @Override
    public void close() {
        if (watch != null) {
            watch.close();
        }
        Libc.close(fd);
    }
}
