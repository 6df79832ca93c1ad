package org.jobtally.sensor.gpu;

import java.util.List;

/** One vendor's GPUs. It lives in the {@link GpuHelper}, so it may hang or crash. It only reads. */
interface GpuDriver {
    /** In the order of the PCI bus. */
    List<GpuReading> read();
}
