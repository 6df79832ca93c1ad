package org.jobtally.sensor.gpu;

import java.util.List;
import org.jobtally.model.Gpu;
import org.jspecify.annotations.Nullable;

/**
 * One GPU at one moment. What the driver would not give is null.
 *
 * @param minor the number of its device file, or -1
 * @param sliced whether MIG has cut it up
 * @param busyShare from 0 to 1, since the reading before
 * @param computed whether anything did since then, however briefly
 * @param energyCounterJoules since the driver was loaded
 * @param problem why something is null
 */
record GpuReading(
        Gpu gpu,
        int minor,
        boolean sliced,
        @Nullable Double busyShare,
        @Nullable Boolean computed,
        @Nullable Long memoryUsedBytes,
        @Nullable Double energyCounterJoules,
        @Nullable Double watts,
        @Nullable List<Client> clients,
        @Nullable String problem) {

    /** A process that holds a context on the GPU. */
    record Client(
            int pid, @Nullable Long memoryBytes, @Nullable Double busyShare) {}

    static GpuReading failed(Gpu gpu, int minor, String problem) {
        return new GpuReading(gpu, minor, false, null, null, null, null, null, null, problem);
    }

    List<Client> knownClients() {
        return clients == null ? List.of() : clients;
    }
}
