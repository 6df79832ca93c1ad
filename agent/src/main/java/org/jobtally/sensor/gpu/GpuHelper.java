package org.jobtally.sensor.gpu;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import jnr.ffi.LibraryLoader;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * The process that talks to the driver, for a {@link GpuConnection}. It answers each byte on stdin with a line of JSON.
 * A driver call can hang past any signal, and an open handle blocks a GPU's reset, so the agent makes no call itself.
 */
public final class GpuHelper {
    private static final int SET_PARENT_DEATH_SIGNAL = 1;
    private static final int SIGKILL = 9;

    /** Public, since jnr-ffi implements it from another class loader. */
    public interface Calls {
        int setsid();

        int prctl(int option, long argument);
    }

    /** @param nanos on the monotonic clock, which all processes share */
    record Answer(
            List<GpuReading> gpus, long nanos, @Nullable String failure) {}

    private GpuHelper() {}

    public static void main(String[] arguments) throws IOException {
        Calls libc = LibraryLoader.create(Calls.class).load("libc.so.6");
        // A Ctrl-C under `run` is for the command.
        libc.setsid();
        // While a call hangs, nothing would notice the end of stdin.
        libc.prctl(SET_PARENT_DEATH_SIGNAL, SIGKILL);
        OutputStream out = new FileOutputStream(FileDescriptor.out);
        GpuDriver driver = null;
        while (System.in.read() >= 0) {
            Answer answer;
            try {
                driver = driver != null ? driver : open();
                answer = new Answer(driver.read(), System.nanoTime(), null);
            } catch (IOException e) {
                answer = new Answer(List.of(), 0, e.getMessage());
            }
            out.write(Json.toLine(answer));
        }
    }

    /** NVIDIA's comes first, since its node may also have an AMD GPU in its CPU. */
    private static GpuDriver open() throws IOException {
        try {
            return new NvidiaDriver();
        } catch (UnsatisfiedLinkError missing) {
            AmdDriver amd = new AmdDriver(Path.of("/sys"));
            if (amd.read().isEmpty()) {
                throw new IOException(NvidiaDriver.LIBRARY + " cannot be loaded, and the node has no AMD GPU", missing);
            }
            return amd;
        }
    }
}
