package org.jobtally.sensor;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ReaderThreads;
import org.jobtally.model.Usage;

/** A job without a request, which has only its sensors. */
public final class FakeJob implements JobSensors.Job, AutoCloseable {
    public final AtomicInteger memoryReadings = new AtomicInteger();
    public final List<String> failures = new CopyOnWriteArrayList<>();
    public final JobSensors sensors;

    private final KernelLoop loop;
    private final ReaderThreads threads;

    public FakeJob(KernelLoop loop, Cgroup cgroup, boolean fresh) {
        this(loop, new Sensors(loop), cgroup, fresh);
    }

    public FakeJob(KernelLoop loop, Sensors node, Cgroup cgroup, boolean fresh) {
        this.loop = loop;
        threads = new ReaderThreads(loop.executor());
        sensors = new JobSensors(node, this);
        loop.runAndWait(() -> sensors.attach(cgroup, fresh));
    }

    public Usage read() throws Exception {
        return read(false);
    }

    /** The figures once every sensor has answered. */
    public Usage read(boolean routine) throws Exception {
        onLoop(() -> {
                    sensors.read(routine);
                    return sensors.readsDone();
                })
                .get();
        return onLoop(sensors::usage);
    }

    public <T> T onLoop(Callable<T> task) throws Exception {
        return loop.executor().submit(task).get();
    }

    @Override
    public long requestBytes() {
        return 0;
    }

    @Override
    public JobReader newReader() {
        return new JobReader(loop.executor(), threads);
    }

    @Override
    public void memoryNeeded(long bytes) {
        memoryReadings.incrementAndGet();
    }

    @Override
    public void peakRead(long beganNanos, long unmappedSharedBytes, boolean first) {}

    @Override
    public void sensorFailed(String reason) {
        failures.add(reason);
    }

    @Override
    public void close() {
        loop.runAndWait(sensors::detach);
    }
}
