package org.jobtally.sensor.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.model.Gpu;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AmdDriverTest {
    @TempDir
    Path sys;

    @Test
    void cardsComeInBusOrderWithTheirProcesses() throws IOException {
        write("class/kfd/kfd/topology/nodes/0/gpu_id", "0");
        card(1, 5001, 49_920, 128);
        card(2, 5002, 768, 129);
        write("class/drm/renderD129/device/gpu_busy_percent", "75");
        write("class/drm/renderD129/device/hwmon/hwmon4/power1_average", "310000000");
        write("class/drm/renderD128/device/hwmon/hwmon3/power1_input", "42000000");
        write("class/kfd/kfd/proc/77/vram_5002", "4096");
        write("class/kfd/kfd/proc/77/vram_5001", "0");

        assertThat(new AmdDriver(sys).read())
                .containsExactly(
                        new GpuReading(
                                new Gpu(0, "id5002", "MI250X", 65_536L),
                                129,
                                false,
                                0.75,
                                null,
                                8192L,
                                null,
                                310.0,
                                List.of(new GpuReading.Client(77, 4096L, null)),
                                null),
                        new GpuReading(
                                new Gpu(1, "id5001", "MI250X", 65_536L),
                                128,
                                false,
                                null,
                                null,
                                8192L,
                                null,
                                42.0,
                                List.of(),
                                "amdgpu gives no busy time"));
    }

    private void card(int node, int id, int location, int minor) throws IOException {
        write("class/kfd/kfd/topology/nodes/" + node + "/gpu_id", Integer.toString(id));
        write(
                "class/kfd/kfd/topology/nodes/" + node + "/properties",
                "simd_count 440\nlocation_id " + location + "\ndomain 0\ndrm_render_minor " + minor);
        String device = "class/drm/renderD" + minor + "/device/";
        write(device + "unique_id", "id" + id);
        write(device + "product_name", "MI250X");
        write(device + "mem_info_vram_total", "65536");
        write(device + "mem_info_vram_used", "8192");
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(sys.resolve(file).getParent());
        Files.writeString(sys.resolve(file), text + "\n");
    }
}
