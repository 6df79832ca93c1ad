package org.jobtally.sensor.memory;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupCounters;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.cgroup.OomKills;
import org.jobtally.sensor.JobMeter;
import org.jobtally.sensor.MeterReading;
import org.jspecify.annotations.Nullable;

/** The meter of one job's cgroup. A later cgroup of the same name, as after a requeue, counts as gone. */
final class CgroupMeter implements JobMeter {
    private final Cgroup cgroup;
    private final MemoryReader reader;
    private final PeakBound bound;
    private final MemoryWatch watch;
    private final OomKills oomKills;
    private final Map<String, Object> identities = new HashMap<>();

    private @Nullable CgroupCounters baseline;
    private CgroupCounters latest = CgroupCounters.UNKNOWN;
    private @Nullable Long nodeOomKills;
    private @Nullable Long cpuNanosAtGlance;
    private int walksDue;
    private boolean closed;

    CgroupMeter(
            Cgroup cgroup,
            boolean fresh,
            NodeMemory node,
            ScheduledExecutorService loop,
            ReadingBudget budget,
            Alarm.Setter alarms) {
        this.cgroup = cgroup;
        reader = new MemoryReader(cgroup, node);
        bound = new PeakBound(fresh);
        watch = new MemoryWatch(loop, budget, this::readMemory, bound, alarms);
        oomKills = new OomKills(cgroup);
        baseline = fresh ? CgroupCounters.UNKNOWN : null;
    }

    @Override
    public void start(NeedListener listener) {
        if (!closed) {
            readCounters(cgroup.cpuNanos());
            watch.start(listener);
        }
    }

    @Override
    public void request(long bytes) {
        bound.request(bytes);
    }

    @Override
    public void sample() {
        if (!closed) {
            watch.read();
            readCounters(cgroup.cpuNanos());
        }
    }

    @Override
    public void glance() {
        if (closed) {
            return;
        }
        Long cpuNanos = cgroup.cpuNanos();
        boolean slept = cpuNanos != null && cpuNanos.equals(cpuNanosAtGlance);
        cpuNanosAtGlance = cpuNanos;
        if (!slept || walksDue > 0 || !watch.repeatUnderAlarm()) {
            watch.read();
            readCounters(cpuNanos);
        }
    }

    @Override
    public MeterReading reading() {
        CgroupCounters start = baseline == null ? CgroupCounters.UNKNOWN : baseline;
        return bound.reading(since(start.cpuNanos(), latest.cpuNanos()), since(start.oomKills(), latest.oomKills()));
    }

    @Override
    public void close() {
        closed = true;
        watch.stop();
    }

    private @Nullable MemoryReading readMemory() {
        MemoryReading now = reader.read();
        return isStillOurs("memory") ? now : null;
    }

    private void readCounters(@Nullable Long cpuNanos) {
        latest = latest.max(new CgroupCounters(isStillOurs("cpuacct") ? cpuNanos : null, null, readOomKills()));
        baseline = baseline == null ? latest : baseline;
    }

    private @Nullable Long readOomKills() {
        if (!cgroup.isV2()) {
            // v1 takes a walk of the tree, which is needless while the node's own count stands still. The kernel
            // raises that one just before the cgroup's, so a change is followed by two walks.
            Long onNode = NodeMemory.oomKills();
            boolean settled = onNode != null && onNode.equals(nodeOomKills);
            nodeOomKills = onNode;
            walksDue = settled && latest.oomKills() != null ? Math.max(0, walksDue - 1) : 2;
            if (walksDue == 0) {
                return null;
            }
        }
        return isStillOurs("memory") ? oomKills.count() : null;
    }

    private boolean isStillOurs(String controller) {
        Object identity = cgroup.identity(controller);
        return identity != null && identity.equals(identities.computeIfAbsent(controller, unused -> identity));
    }

    private static @Nullable Long since(@Nullable Long start, @Nullable Long now) {
        return now == null || start == null ? now : Long.valueOf(now - start);
    }
}
