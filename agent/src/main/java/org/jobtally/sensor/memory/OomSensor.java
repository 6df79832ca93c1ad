package org.jobtally.sensor.memory;

import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.cgroup.OomKills;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jobtally.sensor.KernelCounter;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.SensorTarget;
import org.jspecify.annotations.Nullable;

/** The processes that the kernel killed for memory. */
public final class OomSensor implements Sensor {
    private final SensorTarget target;
    private final OomKills kills;
    private final KernelCounter counter;
    private @Nullable Long killsOnNode;
    private int walksDue = 1;

    public OomSensor(SensorTarget target) {
        this.target = target;
        kills = new OomKills(target.cgroup);
        counter = new KernelCounter(target);
    }

    @Override
    public boolean read(boolean idle) {
        if (idle && walksDue == 0) {
            return true;
        }
        // v1 takes a walk of the tree, which is needless while the node's own count stands still. The kernel raises
        // that one just before the cgroup's, so a change is followed by two walks.
        Long onNode = target.cgroup.isV2() ? null : NodeMemory.oomKills();
        boolean settled = onNode != null && onNode.equals(killsOnNode) && counter.total() != null;
        killsOnNode = onNode;
        walksDue = target.cgroup.isV2() ? 0 : settled ? Math.max(0, walksDue - 1) : 2;
        // The walk remembers what it finds, so it must not enter a later cgroup of the same name.
        return target.stillExists("memory") && ((settled && walksDue == 0) || counter.update(kills.count(), "memory"));
    }

    @Override
    public void glance(boolean idle) {}

    @Override
    public Usage usage() {
        return Usage.UNKNOWN.with(Figure.OOM_KILLS, counter.total());
    }

    @Override
    public Sensor openStep(SensorTarget step) {
        return new OomSensor(step);
    }
}
