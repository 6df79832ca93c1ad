package org.jobtally.sensor.memory;

import java.util.stream.IntStream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.AnonymousPages;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.support.Log;

/**
 * What a job gave back with {@code MADV_FREE}. Its cgroup goes on counting such a page as given back after the job has
 * written to it again. Only the page tables tell, so the processes are asked, off the loop.
 */
final class LazyPages {
    /** Less than this, or than this part of the anonymous memory, counts as need and is not worth asking about. */
    private static final long MATTERS_BYTES = 32 << 20;

    private static final int MATTERS_PART = 8;
    /** Asking locks a process's mappings, so it may take one part in so many of the time. */
    private static final int PARTS_OF_TIME = 50;
    /** Of a walk of the page tables. */
    private static final int SLOWEST_BYTES_PER_NANO = 50;
    /** What later processes gave back counts as need. */
    private static final int MAX_PROCESSES = 64;

    private final Cgroup cgroup;
    private final ProcFiles proc;
    private final JobReader reader;
    private final Runnable grew;
    private long takenBackBytes;
    private long dueNanos = System.nanoTime();
    private boolean asking;

    /** @param grew runs on the loop when more is in use again than was known */
    LazyPages(Cgroup cgroup, ProcFiles proc, JobReader reader, Runnable grew) {
        this.cgroup = cgroup;
        this.proc = proc;
        this.reader = reader;
        this.grew = grew;
    }

    /** How much of what the cgroup counts is still free. */
    long bytes(long countedBytes, long anonymousBytes) {
        // Once pages that were used again are gone, they say nothing of those that are given back later.
        takenBackBytes = Math.min(takenBackBytes, Math.max(0, countedBytes));
        if (countedBytes < Math.max(MATTERS_BYTES, anonymousBytes / MATTERS_PART)) {
            return 0;
        }
        if (!asking && System.nanoTime() - dueNanos >= 0) {
            asking = true;
            Log.ifFails(
                    "noting freed pages",
                    reader.read(() -> ask(countedBytes, anonymousBytes))
                            .exceptionally(
                                    failure -> new Answer(countedBytes, countedBytes, JobReader.DEADLINE.toNanos()))
                            .thenAccept(this::answered));
        }
        return Math.max(0, countedBytes - takenBackBytes);
    }

    /**
     * Of what the cgroup counts as given back.
     *
     * @param goneBytes not free in any page table: in use again, or on its way out by an exit or munmap
     * @param usedBeyondBytes how much more the processes use than the cgroup knows of
     */
    private record Answer(long goneBytes, long usedBeyondBytes, long tookNanos) {}

    private Answer ask(long countedBytes, long anonymousBytes) {
        long startNanos = System.nanoTime();
        int[] pids = cgroup.pids();
        AnonymousPages pages = IntStream.of(pids)
                .limit(MAX_PROCESSES)
                .mapToObj(proc::anonymousPages)
                .reduce(AnonymousPages.NONE, AnonymousPages::plus);
        // Any time beyond that was spent waiting for a CPU, which must not put the next look off.
        return new Answer(
                Math.max(0, countedBytes - pages.freeBytes()),
                pids.length > MAX_PROCESSES ? countedBytes : pages.usedBytes() - (anonymousBytes - countedBytes),
                Math.min(System.nanoTime() - startNanos, anonymousBytes / SLOWEST_BYTES_PER_NANO));
    }

    /** An exit shows in the page tables long before the cgroup. It must neither add to what was taken back nor cancel it. */
    private void answered(Answer answer) {
        long before = takenBackBytes;
        takenBackBytes = Math.min(answer.goneBytes(), Math.max(before, answer.usedBeyondBytes()));
        dueNanos = System.nanoTime() + PARTS_OF_TIME * answer.tookNanos();
        asking = false;
        if (takenBackBytes > before) {
            grew.run();
        }
    }
}
