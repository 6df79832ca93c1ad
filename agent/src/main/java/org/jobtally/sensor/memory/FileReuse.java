package org.jobtally.sensor.memory;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcessInput;
import org.jobtally.model.ProcessFigures;
import org.jobtally.sensor.SensorTarget;
import org.jobtally.support.Log;

/** The file data that a job reads more than once: by its cgroup's active cache, or else by what its processes read. */
final class FileReuse {
    /** Of the processes that have read since the last look. The others have their turn when these rest. */
    private static final int MAX_READERS = 32;

    private record Look(int pid, ProcessInput.Totals totals, Map<Object, ProcessInput.OpenFile> files) {}

    private record Round(Set<Integer> pids, List<Look> looks, long mappedBytes) {}

    private final SensorTarget target;
    private final NodeMemory node;
    private final JobReader reader;
    private final FileReads reads = new FileReads();
    private final ActiveCache active = new ActiveCache();
    private Set<Integer> lastPids = Set.of();
    private boolean looking;
    private long mappingBytes;
    private long mostMappedBytes;
    private long mostCacheBytes;
    private long mostSharedBytes;

    FileReuse(SensorTarget target, NodeMemory node) {
        this.target = target;
        this.node = node;
        reader = target.job.newReader();
    }

    void add(MemoryReading now) {
        MemoryReading.Cache cache = now.cache();
        active.add(now);
        mostMappedBytes = Math.max(mostMappedBytes, cache.mappedBytes());
        mostCacheBytes = Math.max(mostCacheBytes, cache.bytes());
        mostSharedBytes = Math.max(mostSharedBytes, now.sharedBytes());
    }

    void addOfStep(MemoryReading now) {
        active.noteReclaim(now);
    }

    void exited(ProcessFigures process) {
        reads.exited(process);
    }

    /** Starts a look at the processes, off the loop. */
    void look(boolean withMappings) {
        if (looking) {
            return;
        }
        looking = true;
        Map<Integer, Long> readSoFar = reads.readSoFar();
        Log.ifFails(
                "noting open files",
                reader.read(() -> round(readSoFar, withMappings)).handle((round, failure) -> {
                    looking = false;
                    if (round == null) {
                        target.job.sensorFailed("the job's open files could not be read in time");
                    } else {
                        note(round);
                    }
                    return true;
                }));
    }

    long bytes() {
        long ofCgroup = node.multiGenerational()
                ? Math.min(mostCacheBytes, reads.fetchedAndReadAgainBytes()) - mostMappedBytes
                : active.reusedBytes(mostMappedBytes, reads.consumedBytes());
        return Math.max(Math.max(0, ofCgroup), reads.reusedBytes(mostSharedBytes));
    }

    /** What one pass over all files that were seen open or mapped would read. */
    long onePassBytes() {
        return reads.seenBytes() + mappingBytes;
    }

    long writtenBytes() {
        return reads.writtenBytes();
    }

    private Round round(Map<Integer, Long> readSoFar, boolean withMappings) {
        Set<Integer> pids = new HashSet<>();
        List<Look> looks = new ArrayList<>();
        long mappedBytes = 0;
        for (int pid : target.cgroup.pids()) {
            if (pids.size() == JobReader.PROCESSES_A_READ) {
                break;
            }
            pids.add(pid);
            ProcessInput.Totals totals = ProcessInput.totals(pid);
            long newBytes = totals.readCallBytes() - readSoFar.getOrDefault(pid, 0L);
            if (newBytes >= FileReads.NOTABLE_BYTES && looks.size() < MAX_READERS) {
                looks.add(new Look(pid, totals, ProcessInput.openFiles(pid)));
            }
            if (withMappings && pids.size() <= MAX_READERS) {
                mappedBytes = Math.max(mappedBytes, ProcessInput.mappedFileBytes(pid));
            }
        }
        return new Round(pids, looks, mappedBytes);
    }

    private void note(Round round) {
        Set<Integer> recent = new HashSet<>(lastPids);
        recent.addAll(round.pids());
        lastPids = round.pids();
        reads.keepOnly(recent);
        round.looks().forEach(look -> reads.look(look.pid(), look.totals(), look.files()));
        mappingBytes = Math.max(mappingBytes, round.mappedBytes());
    }
}
