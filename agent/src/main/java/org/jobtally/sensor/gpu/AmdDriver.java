package org.jobtally.sensor.gpu;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.model.Gpu;
import org.jobtally.sensor.gpu.GpuReading.Client;
import org.jspecify.annotations.Nullable;

/** AMD's GPUs, from sysfs. It has no busy time for a process, and no energy counter. */
final class AmdDriver implements GpuDriver {
    /** @param id what the files of its processes call it */
    private record Card(Gpu gpu, int minor, Path device, long id) {}

    private final Path processes;
    private final List<Card> cards = new ArrayList<>();

    AmdDriver(Path sys) {
        processes = sys.resolve("class/kfd/kfd/proc");
        // The topology has a node for each CPU package too, with an id of 0.
        Map<Long, Path> byBus = new TreeMap<>();
        for (Path node : list(sys.resolve("class/kfd/kfd/topology/nodes"))) {
            KernelFile properties = KernelFile.read(node, "properties");
            if (idOf(node) != 0) {
                byBus.put((properties.sum("domain") << 32) + properties.sum("location_id"), node);
            }
        }
        for (Path node : byBus.values()) {
            int minor = (int) KernelFile.read(node, "properties").sum("drm_render_minor");
            Path device = sys.resolve("class/drm/renderD" + minor + "/device");
            Gpu gpu = new Gpu(
                    cards.size(),
                    text(device, "unique_id"),
                    text(device, "product_name"),
                    KernelFile.read(device, "mem_info_vram_total").number());
            cards.add(new Card(gpu, minor, device, idOf(node)));
        }
    }

    @Override
    public List<GpuReading> read() {
        List<Path> running = list(processes);
        return cards.stream().map(card -> read(card, running)).toList();
    }

    private static GpuReading read(Card card, List<Path> running) {
        Long percent = KernelFile.read(card.device, "gpu_busy_percent").number();
        Long memory = KernelFile.read(card.device, "mem_info_vram_used").number();
        Double watts = list(card.device.resolve("hwmon")).stream()
                .flatMap(hwmon -> Stream.of("power1_average", "power1_input")
                        .flatMap(name ->
                                Stream.ofNullable(KernelFile.read(hwmon, name).number())))
                .map(microwatts -> microwatts / 1e6)
                .findFirst()
                .orElse(null);
        List<Client> clients = new ArrayList<>();
        for (Path process : running) {
            // A process has such a file for every GPU that it can see.
            Long bytes = KernelFile.read(process, "vram_" + card.id).number();
            String pid = String.valueOf(process.getFileName());
            if (bytes != null && bytes > 0 && pid.matches("\\d{1,9}")) {
                clients.add(new Client(Integer.parseInt(pid), bytes, null));
            }
        }
        String lacking = percent == null ? "busy time" : memory == null ? "memory" : watts == null ? "power" : null;
        return new GpuReading(
                card.gpu,
                card.minor,
                false,
                percent == null ? null : Double.valueOf(Math.min(100, percent) / 100.0),
                null,
                memory,
                null,
                watts,
                clients,
                lacking == null ? null : "amdgpu gives no " + lacking);
    }

    private static long idOf(Path node) {
        return Objects.requireNonNullElse(KernelFile.read(node, "gpu_id").number(), 0L);
    }

    private static @Nullable String text(Path directory, String name) {
        String text = KernelFile.read(directory, name).text().strip();
        return text.isEmpty() ? null : text;
    }

    private static List<Path> list(Path directory) {
        File[] files = directory.toFile().listFiles();
        return files == null ? List.of() : Stream.of(files).map(File::toPath).toList();
    }
}
