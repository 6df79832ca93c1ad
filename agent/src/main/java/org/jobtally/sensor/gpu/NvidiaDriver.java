package org.jobtally.sensor.gpu;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jnr.ffi.LibraryLoader;
import jnr.ffi.LibraryOption;
import jnr.ffi.Memory;
import jnr.ffi.Pointer;
import jnr.ffi.Runtime;
import org.jobtally.model.Gpu;
import org.jobtally.sensor.gpu.GpuReading.Client;
import org.jspecify.annotations.Nullable;

/** NVIDIA's GPUs, through NVML. The offsets are those of {@code nvml.h} on a 64-bit machine. */
final class NvidiaDriver implements GpuDriver {
    static final String LIBRARY = "libnvidia-ml.so.1";

    private static final int NOT_FOUND = 6;
    private static final int FUNCTION_NOT_FOUND = 13;
    private static final int GPU_IS_LOST = 15;
    private static final int UTILIZATION_SAMPLES = 1;
    private static final int MEMORY_V2 = 0x02000028;
    private static final int TEXT_BYTES = 96;
    /** Processes or samples of one GPU. With more, the driver refuses and they are unknown. */
    private static final int MAX_ENTRIES = 1024;

    private static final int WIDEST_ENTRY_BYTES = 32;

    /** Public, since jnr-ffi implements it from another class loader. A handle is a pointer. */
    public interface Nvml {
        int nvmlInit_v2();

        String nvmlErrorString(int code);

        int nvmlDeviceGetCount_v2(Pointer count);

        int nvmlDeviceGetHandleByIndex_v2(int index, Pointer handle);

        int nvmlDeviceGetMinorNumber(long handle, Pointer minor);

        int nvmlDeviceGetUUID(long handle, Pointer text, int length);

        int nvmlDeviceGetName(long handle, Pointer text, int length);

        int nvmlDeviceGetMigMode(long handle, Pointer current, Pointer pending);

        int nvmlDeviceGetMemoryInfo_v2(long handle, Pointer memory);

        int nvmlDeviceGetUtilizationRates(long handle, Pointer rates);

        int nvmlDeviceGetSamples(
                long handle, int type, long sinceMicros, Pointer valueType, Pointer count, Pointer samples);

        int nvmlDeviceGetTotalEnergyConsumption(long handle, Pointer millijoules);

        int nvmlDeviceGetPowerUsage(long handle, Pointer milliwatts);

        int nvmlDeviceGetComputeRunningProcesses_v3(long handle, Pointer count, Pointer processes);

        int nvmlDeviceGetMPSComputeRunningProcesses_v3(long handle, Pointer count, Pointer processes);

        int nvmlDeviceGetProcessUtilization(long handle, Pointer samples, Pointer count, long sinceMicros);
    }

    private final Nvml nvml;
    private final Pointer out = allocate(MAX_ENTRIES * WIDEST_ENTRY_BYTES);
    private final Pointer count = allocate(Integer.BYTES);
    private final Pointer unused = allocate(Integer.BYTES);
    private final List<Device> devices = new ArrayList<>();

    /** Throws {@link UnsatisfiedLinkError} without the library. */
    NvidiaDriver() throws IOException {
        nvml = LibraryLoader.create(Nvml.class)
                .option(LibraryOption.IgnoreError, true)
                .failImmediately()
                .load(LIBRARY);
        int code = call(nvml::nvmlInit_v2);
        code = code != 0 ? code : call(() -> nvml.nvmlDeviceGetCount_v2(count));
        if (code != 0) {
            throw new IOException("NVML does not start: " + explain(code));
        }
        IntStream.range(0, count.getInt(0)).forEach(index -> devices.add(new Device(index)));
    }

    @Override
    public List<GpuReading> read() {
        return devices.stream().map(Device::read).toList();
    }

    private static Pointer allocate(int bytes) {
        return Memory.allocateDirect(Runtime.getSystemRuntime(), bytes);
    }

    /** An older library lacks the newer calls. */
    private static int call(IntSupplier call) {
        try {
            return call.getAsInt();
        } catch (UnsatisfiedLinkError missing) {
            return FUNCTION_NOT_FOUND;
        }
    }

    private String explain(int code) {
        return nvml.nvmlErrorString(code) + " (code " + code + ")";
    }

    private Pointer room() {
        count.putInt(0, MAX_ENTRIES);
        return count;
    }

    private int entries() {
        return Math.min(MAX_ENTRIES, count.getInt(0));
    }

    private final class Device {
        private Gpu gpu;
        private long handle;
        private int minor = -1;
        private boolean sliced;
        /** The driver stamps its samples with the wall clock. */
        private long busySinceMicros = System.currentTimeMillis() * 1000;

        private long clientsSinceMicros = busySinceMicros;
        private boolean lost;
        private @Nullable String problem;

        Device(int index) {
            gpu = new Gpu(index, null, null, null);
        }

        GpuReading read() {
            problem = null;
            lost = false;
            if (handle == 0 && !open()) {
                return GpuReading.failed(gpu, minor, Objects.requireNonNull(problem));
            }
            Double busy = sliced ? null : busyShare();
            Long memory = readMemory() ? Long.valueOf(out.getLongLong(32)) : null;
            Double joules = call(() -> nvml.nvmlDeviceGetTotalEnergyConsumption(handle, out)) == 0
                    ? Double.valueOf(out.getLongLong(0) / 1e3)
                    : null;
            Double watts = gives("power", () -> nvml.nvmlDeviceGetPowerUsage(handle, out))
                    ? Double.valueOf(out.getInt(0) / 1e3)
                    : null;
            Map<Integer, Double> byPid = sliced ? null : busySharesByPid();
            Boolean computed = byPid == null
                    ? null
                    : Boolean.valueOf(byPid.values().stream().anyMatch(share -> share > 0));
            List<Client> clients = clients(byPid);
            return lost
                    ? GpuReading.failed(gpu, minor, "it has fallen off the bus: " + explain(GPU_IS_LOST))
                    : new GpuReading(gpu, minor, sliced, busy, computed, memory, joules, watts, clients, problem);
        }

        private boolean open() {
            if (!gives("handle", () -> nvml.nvmlDeviceGetHandleByIndex_v2(gpu.index(), out))) {
                return false;
            }
            handle = out.getLongLong(0);
            minor = call(() -> nvml.nvmlDeviceGetMinorNumber(handle, out)) == 0 ? out.getInt(0) : -1;
            sliced = call(() -> nvml.nvmlDeviceGetMigMode(handle, out, unused)) == 0 && out.getInt(0) == 1;
            gpu = new Gpu(
                    gpu.index(),
                    text(() -> nvml.nvmlDeviceGetUUID(handle, out, TEXT_BYTES)),
                    text(() -> nvml.nvmlDeviceGetName(handle, out, TEXT_BYTES)),
                    readMemory() ? Long.valueOf(out.getLongLong(8)) : null);
            return true;
        }

        /** {@code nvmlMemory_v2_t}: version, total at 8, used at 32. */
        private boolean readMemory() {
            out.putInt(0, MEMORY_V2);
            return gives("memory", () -> nvml.nvmlDeviceGetMemoryInfo_v2(handle, out));
        }

        /**
         * The mean of the driver's own samples, which leave no time out: {@code nvmlSample_t} has its time at 0 and its
         * percentage at 8, in 16 bytes. Without new ones, the last sample stands for all the time.
         */
        private @Nullable Double busyShare() {
            if (call(() -> nvml.nvmlDeviceGetSamples(handle, UTILIZATION_SAMPLES, busySinceMicros, unused, room(), out))
                            == 0
                    && entries() > 0) {
                double sum = 0;
                for (long at = 0; at < entries() * 16L; at += 16) {
                    busySinceMicros = Math.max(busySinceMicros, out.getLongLong(at));
                    sum += share(out.getInt(at + 8));
                }
                return sum / entries();
            }
            return gives("busy time", () -> nvml.nvmlDeviceGetUtilizationRates(handle, out))
                    ? Double.valueOf(share(out.getInt(0)))
                    : null;
        }

        private @Nullable List<Client> clients(@Nullable Map<Integer, Double> busy) {
            if (!gives("processes", () -> nvml.nvmlDeviceGetComputeRunningProcesses_v3(handle, room(), out))) {
                return null;
            }
            Map<Integer, Long> memory = new TreeMap<>();
            addProcesses(memory);
            if (memory.isEmpty()) {
                return List.of();
            }
            // Only the MPS server is among the others.
            if (call(() -> nvml.nvmlDeviceGetMPSComputeRunningProcesses_v3(handle, room(), out)) == 0) {
                addProcesses(memory);
            }
            List<Client> clients = new ArrayList<>();
            memory.forEach((pid, bytes) -> clients.add(
                    new Client(pid, bytes < 0 ? null : bytes, busy == null ? null : busy.getOrDefault(pid, 0.0))));
            return clients;
        }

        /** {@code nvmlProcessInfo_t}: pid, memory at 8, in 24 bytes. Early R535 drivers add 8 bytes of zeros. */
        private void addProcesses(Map<Integer, Long> memory) {
            long size = entries() > 1 && out.getInt(24) == 0 ? WIDEST_ENTRY_BYTES : 24;
            for (long at = 0; at < entries() * size; at += size) {
                memory.put(out.getInt(at), out.getLongLong(at + 8));
            }
        }

        /** {@code nvmlProcessUtilizationSample_t}: pid, time at 8, percentage at 16, in 32 bytes. None for an idle process. */
        private @Nullable Map<Integer, Double> busySharesByPid() {
            int code = call(() -> nvml.nvmlDeviceGetProcessUtilization(handle, out, room(), clientsSinceMicros));
            if (code != 0) {
                return code == NOT_FOUND ? Map.of() : null;
            }
            Map<Integer, Double> shares = new HashMap<>();
            for (long at = 0; at < entries() * 32L; at += 32) {
                int percent = out.getInt(at + 16);
                // Some drivers give garbage.
                if (percent >= 0 && percent <= 100) {
                    clientsSinceMicros = Math.max(clientsSinceMicros, out.getLongLong(at + 8));
                    shares.put(out.getInt(at), share(percent));
                }
            }
            return shares;
        }

        private boolean gives(String what, IntSupplier call) {
            int code = call(call);
            lost |= code == GPU_IS_LOST;
            if (code != 0 && problem == null) {
                problem = "NVML gives no " + what + ": " + explain(code);
            }
            return code == 0;
        }

        private @Nullable String text(IntSupplier call) {
            return call(call) == 0 ? out.getString(0, TEXT_BYTES, StandardCharsets.UTF_8) : null;
        }

        private static double share(int percent) {
            return Math.max(0, Math.min(100, percent)) / 100.0;
        }
    }
}
