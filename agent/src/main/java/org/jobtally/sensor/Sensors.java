package org.jobtally.sensor;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.sensor.energy.PackageEnergy;
import org.jobtally.sensor.memory.MemorySensors;
import org.jobtally.sensor.memory.OomSensor;

/** The node's sensors. With no job, they run no thread or timer. */
public final class Sensors {
    private final List<Sensor.Type> types;
    private final Map<String, Long> failures = new ConcurrentHashMap<>();

    /**
     * A cgroup's counters are read on the loop. They take no lock of a process, so cannot hang. To wake another thread
     * costs several times the CPU time of such a read, and milliseconds of the 13 for which Slurm keeps a cgroup after
     * its last process.
     */
    public Sensors(KernelLoop loop) {
        this(withEnergy(List.of(
                new Sensor.Type("cpu", true, CpuSensor::new),
                new Sensor.Type("memory", true, new MemorySensors(loop)::open),
                new Sensor.Type("oom", true, OomSensor::new))));
    }

    /** In the order in which they are read. Those after the CPU's are told whether the job was idle. */
    public Sensors(List<Sensor.Type> types) {
        this.types = types;
    }

    /** The counters are there only on some machines, and only for root. */
    private static List<Sensor.Type> withEnergy(List<Sensor.Type> types) {
        Path powercap = Path.of("/sys/class/powercap");
        if (!Files.isReadable(powercap.resolve("intel-rapl:0/energy_uj"))) {
            return types;
        }
        PackageEnergy packages = new PackageEnergy(powercap, Path.of("/proc/stat"), System::nanoTime);
        return Stream.concat(types.stream(), Stream.of(new Sensor.Type("energy", true, packages::open)))
                .toList();
    }

    public List<Sensor.Type> types() {
        return types;
    }

    /** How often a sensor has failed for a job or step. For any thread. */
    public long failures(String name) {
        return failures.getOrDefault(name, 0L);
    }

    void countFailure(String name) {
        failures.merge(name, 1L, Long::sum);
    }
}
