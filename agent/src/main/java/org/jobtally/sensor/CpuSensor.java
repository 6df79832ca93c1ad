package org.jobtally.sensor;

import org.jobtally.model.Figure;
import org.jobtally.model.Usage;

/** The CPU time that the cgroup counted. */
final class CpuSensor implements Sensor {
    private final SensorTarget target;
    private final KernelCounter nanos;

    CpuSensor(SensorTarget target) {
        this.target = target;
        nanos = new KernelCounter(target);
    }

    @Override
    public boolean read(boolean idle) {
        return nanos.update(target.cgroup.cpuNanos(), "cpuacct");
    }

    @Override
    public Usage usage() {
        Long total = nanos.total();
        return total == null ? Usage.UNKNOWN : Usage.UNKNOWN.with(Figure.CPU_SECONDS, total / 1e9);
    }

    @Override
    public Sensor openStep(SensorTarget step) {
        return new CpuSensor(step);
    }
}
