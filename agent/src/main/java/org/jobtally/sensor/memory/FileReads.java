package org.jobtally.sensor.memory;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jobtally.kernel.proc.ProcessInput.OpenFile;
import org.jobtally.kernel.proc.ProcessInput.Totals;
import org.jobtally.model.ProcessFigures;

/**
 * Finds the files that a job reads more than once, from what its processes read and had open. The cgroup cannot tell of
 * files that another job cached. It does no I/O.
 *
 * <p>What a process read between two looks goes to its files as far as their offsets moved on, and the rest to those
 * whose offsets did not. That rest may have come from a pipe, so this errs high, by at most the size of the files.
 */
final class FileReads {
    /** A process that has read less since the last look is not looked at. */
    static final long NOTABLE_BYTES = 4 << 20;

    /** A file was read again once this many times its size was read. */
    private static final double AGAIN = 1.2;
    /** Of a pass, for what a program reads as it starts. */
    private static final double PASS_TOLERANCE = 0.01;
    /** Past it, the file that was seen longest ago is summed up and forgotten. */
    private static final int MAX_FILES = 512;
    /** The amounts that exited processes read, of which later ones may read the same. */
    private static final int MAX_AMOUNTS = 32;

    /** @param sameFiles whether it has had the same files at each look */
    private record Reader(Totals totals, Map<Object, OpenFile> files, boolean sameFiles) {}

    private static final class Use {
        long sizeBytes;
        double readBytes;

        long reusedBytes() {
            return readBytes >= AGAIN * (double) sizeBytes ? sizeBytes : 0;
        }
    }

    private static final class Amount {
        long bytes;
        long endNanos;
        boolean repeated;
        boolean fileKnown;
    }

    private final Map<Integer, Reader> readers = new HashMap<>();
    private final Map<Object, Use> uses = new LinkedHashMap<>(4, 0.75f, true);
    private final ArrayDeque<Amount> amounts = new ArrayDeque<>(0);
    private long forgottenBytes;
    private long forgottenReusedBytes;
    private long consumedBytes;
    private long fromStorageBytes;
    private long writtenBytes;

    /** What each process had read at its last look. */
    Map<Integer, Long> readSoFar() {
        Map<Integer, Long> bytes = new HashMap<>();
        readers.forEach((pid, reader) -> bytes.put(pid, reader.totals().readCallBytes()));
        return bytes;
    }

    void look(int pid, Totals totals, Map<Object, OpenFile> files) {
        Reader before = readers.get(pid);
        Map<Object, OpenFile> earlier = before == null ? Map.of() : before.files();
        double left = (double)
                (totals.readCallBytes() - (before == null ? 0 : before.totals().readCallBytes()));
        Map<Object, OpenFile> unmoved = new HashMap<>();
        for (var entry : files.entrySet()) {
            OpenFile file = entry.getValue();
            OpenFile then = earlier.get(entry.getKey());
            long moved = file.offsetBytes() - (then == null ? 0 : then.offsetBytes());
            left -= credit(entry.getKey(), file, Math.min(left, (double) moved));
            if (moved <= 0 && (then != null || before == null)) {
                unmoved.put(entry.getKey(), file);
            }
        }
        for (var entry : earlier.entrySet()) {
            OpenFile file = entry.getValue();
            if (!files.containsKey(entry.getKey())) {
                left -= credit(entry.getKey(), file, Math.min(left, (double) (file.sizeBytes() - file.offsetBytes())));
            }
        }
        // What came from storage before the first look may have been other files, streamed.
        share(before == null ? left - (double) totals.readBytes() : left, unmoved);
        // One that reopens its file for each pass can be seen with none.
        boolean same = earlier.isEmpty() || files.isEmpty() || earlier.keySet().equals(files.keySet());
        readers.put(pid, new Reader(totals, files, same && (before == null || before.sameFiles())));
    }

    /** Forgets the other processes, whose exit records were lost or are very late. */
    void keepOnly(Set<Integer> pids) {
        readers.keySet().retainAll(pids);
    }

    void exited(ProcessFigures process) {
        consumedBytes += process.readCallBytes - process.writeCallBytes;
        fromStorageBytes += process.readBytes;
        writtenBytes += process.writeBytes;
        Reader reader = readers.isEmpty() ? null : readers.remove(process.pid);
        if (reader != null) {
            double left = (double) (process.readCallBytes - reader.totals().readCallBytes());
            double unread = reader.files().values().stream()
                    .mapToDouble(file -> (double) (file.sizeBytes() - file.offsetBytes()))
                    .sum();
            double cached = left - (double) (process.readBytes - reader.totals().readBytes());
            share(Math.max(Math.min(left, unread), reader.sameFiles() ? cached : 0), reader.files());
            if (madeWholePasses(process, reader)) {
                share((double) process.readCallBytes, reader.files());
            }
        }
        // What it wrote to storage may be what it read from /dev/zero, or from its own temporary files.
        long bytes = process.readCallBytes - process.writeBytes;
        if (bytes >= NOTABLE_BYTES && (reader == null || !reader.files().isEmpty())) {
            noteAmount(process, bytes, reader != null);
        }
    }

    /** @param sharedBytes the most shared memory seen, which short readers may have read in place of storage */
    long reusedBytes(long sharedBytes) {
        long repeated = amounts.stream()
                .mapToLong(amount -> amount.repeated ? amount.bytes : 0)
                .sum();
        long known = uses.values().stream().mapToLong(Use::reusedBytes).sum();
        return Math.max(forgottenReusedBytes + known, repeated - sharedBytes);
    }

    /**
     * What the job fetched from storage, if it consumed far more than that; else 0. Pipes and copies cancel out, since
     * they write what they read. It needs no open file, so it holds for data in many small ones.
     */
    long fetchedAndReadAgainBytes() {
        return consumedBytes >= AGAIN * AGAIN * (double) fromStorageBytes ? fromStorageBytes : 0;
    }

    /** What the processes that have exited read, less what they wrote. */
    long consumedBytes() {
        return consumedBytes;
    }

    /** The size of all files seen. */
    long seenBytes() {
        return forgottenBytes
                + uses.values().stream().mapToLong(use -> use.sizeBytes).sum();
    }

    /** To storage, as far as is known. */
    long writtenBytes() {
        return writtenBytes
                + readers.values().stream()
                        .mapToLong(reader -> reader.totals().writeBytes())
                        .sum();
    }

    /** Looks that fall in step with the passes see an offset that only moves on. The total then gives them away. */
    private static boolean madeWholePasses(ProcessFigures process, Reader reader) {
        double sizes = sizeOf(reader.files());
        double passes = (double) process.readCallBytes / sizes;
        return reader.sameFiles()
                && (double) process.readBytes < AGAIN * sizes
                && passes >= AGAIN
                && Math.abs(passes - Math.rint(passes)) <= PASS_TOLERANCE;
    }

    private static double sizeOf(Map<Object, OpenFile> files) {
        return files.values().stream().mapToDouble(OpenFile::sizeBytes).sum();
    }

    /** A process too short for any look is taken to have read the file of an earlier one that read just as much. */
    private void noteAmount(ProcessFigures process, long bytes, boolean fileKnown) {
        for (Amount amount : amounts) {
            if (Math.abs(amount.bytes - bytes) <= bytes / 100) {
                amount.repeated |= !(fileKnown && amount.fileKnown)
                        && process.startOffsetNanos >= amount.endNanos
                        && process.readBytes < bytes / 2;
                return;
            }
        }
        if (amounts.size() == MAX_AMOUNTS && !amounts.removeIf(amount -> !amount.repeated)) {
            return;
        }
        Amount amount = new Amount();
        amount.bytes = bytes;
        amount.endNanos = process.startOffsetNanos + process.elapsedNanos;
        amount.fileKnown = fileKnown;
        amounts.add(amount);
    }

    private void share(double bytes, Map<Object, OpenFile> files) {
        double sizes = sizeOf(files);
        files.forEach((key, file) -> credit(key, file, bytes * (double) file.sizeBytes() / sizes));
    }

    private double credit(Object key, OpenFile file, double bytes) {
        Use use = uses.computeIfAbsent(key, unused -> new Use());
        use.sizeBytes = Math.max(use.sizeBytes, file.sizeBytes());
        use.readBytes += Math.max(0, bytes);
        if (uses.size() > MAX_FILES) {
            Use oldest = uses.values().iterator().next();
            uses.values().remove(oldest);
            forgottenBytes += oldest.sizeBytes;
            forgottenReusedBytes += oldest.reusedBytes();
        }
        return Math.max(0, bytes);
    }
}
