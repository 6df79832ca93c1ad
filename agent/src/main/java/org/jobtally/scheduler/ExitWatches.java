package org.jobtally.scheduler;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.SystemCallException;
import org.jobtally.support.Log;

/**
 * Wakes the loop the moment a process ends, by a pidfd. The kernel's batched records would come too late, since Slurm
 * removes a step's cgroup about 13 ms after its last process.
 */
final class ExitWatches implements AutoCloseable {
    private static final int MAX_WATCHED = 1024;

    private record Watched(int fd, KernelLoop.Watch watch) {}

    private final KernelLoop loop;
    private final Runnable onExit;
    private final Map<Integer, Watched> watched = new HashMap<>();

    ExitWatches(KernelLoop loop, Runnable onExit) {
        this.loop = loop;
        this.onExit = onExit;
    }

    /** Says whether the process is now watched: not if it has gone, nor on a kernel before 5.3. */
    boolean add(int pid) {
        if (!watched.containsKey(pid) && watched.size() < MAX_WATCHED) {
            try {
                int fd = Libc.pidfdOpen(pid);
                watched.put(pid, new Watched(fd, loop.watch(fd, () -> exited(pid))));
            } catch (SystemCallException e) {
                if (e.errno() == SystemCallException.EMFILE) {
                    Log.warn(e.getMessage() + "; final counters may be missed");
                }
            }
        }
        return watched.containsKey(pid);
    }

    boolean isEmpty() {
        return watched.isEmpty();
    }

    @Override
    public void close() {
        List.copyOf(watched.keySet()).forEach(this::remove);
    }

    private void exited(int pid) {
        remove(pid);
        onExit.run();
    }

    private void remove(int pid) {
        Watched gone = watched.remove(pid);
        if (gone != null) {
            gone.watch().close();
            Libc.close(gone.fd());
        }
    }
}
