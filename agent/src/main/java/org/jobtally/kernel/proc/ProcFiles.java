package org.jobtally.kernel.proc;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The files of one {@code /proc}. Those that can hang say so, and belong on a {@link JobReader}: {@code stat}, {@code exe}
 * and {@code environ} wait for an exec that is under way, which may itself wait for a file server, and {@code cmdline}
 * and {@code environ} lock and page in the process's memory. {@code status} and {@code comm} do neither.
 */
public final class ProcFiles {
    public static final ProcFiles SYSTEM = new ProcFiles(Path.of("/proc"));

    /** It lists up to 65,536 groups. */
    private static final int MAX_STATUS_BYTES = 1 << 20;

    private static final int MAX_ARGUMENT_BYTES = 16 << 10;
    private static final int MAX_ENVIRONMENT_BYTES = 1 << 20;
    private static final int FIRST_READ_BYTES = 2048;
    private static final int MAX_THREADS_ASKED = 4;
    private static final String DELETED = " (deleted)";

    private final String root;
    private final long bootNanos;

    public ProcFiles(Path root) {
        this.root = root + "/";
        String uptime = read(this.root + "uptime", FIRST_READ_BYTES);
        double seconds = uptime.isEmpty() ? 0 : Double.parseDouble(uptime.substring(0, uptime.indexOf(' ')));
        this.bootNanos = System.nanoTime() - (long) (seconds * 1e9);
    }

    public boolean exists(int pid) {
        return new File(root + pid).exists();
    }

    /** Null for a process that is gone. */
    public @Nullable ProcessStatus status(long pid) {
        return statusIn(root + pid);
    }

    public ProcessStatus ownStatus() throws IOException {
        ProcessStatus status = statusIn(root + "self");
        if (status == null) {
            throw new IOException("cannot read " + root + "self/status");
        }
        return status;
    }

    private static @Nullable ProcessStatus statusIn(String directory) {
        return ProcessStatus.parse(read(directory + "/status", MAX_STATUS_BYTES));
    }

    /** Null for a process that is gone or a zombie. It can hang. */
    public @Nullable ProcessSample sample(int pid) {
        String stat = read(root + pid + "/stat", MAX_STATUS_BYTES);
        ProcessSample sample = ProcessSample.parse(stat, status(pid), bootNanos);
        if (sample != null || stat.isEmpty()) {
            return sample;
        }
        // A leader that exited before its threads shows no memory; any of them does.
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of(root + pid + "/task"))) {
            for (Path thread : threads) {
                sample = ProcessSample.parse(stat, statusIn(thread.toString()), bootNanos);
                if (sample != null) {
                    return sample;
                }
            }
        } catch (IOException | DirectoryIteratorException gone) {
            return null;
        }
        return null;
    }

    /** The executable's file name. It can hang. */
    public @Nullable String executableName(int pid) {
        String name = executableIn(root + pid);
        // A leader that exited before its threads has none; they do.
        String[] threads = name == null ? new File(root + pid + "/task").list() : null;
        for (int i = 0; name == null && threads != null && i < Math.min(threads.length, MAX_THREADS_ASKED); i++) {
            name = threads[i].equals(Integer.toString(pid)) ? null : executableIn(root + pid + "/task/" + threads[i]);
        }
        return name;
    }

    private static @Nullable String executableIn(String directory) {
        try {
            String path = Files.readSymbolicLink(Path.of(directory + "/exe")).toString();
            return path.substring(
                    path.lastIndexOf('/') + 1, path.length() - (path.endsWith(DELETED) ? DELETED.length() : 0));
        } catch (IOException gone) {
            return null;
        }
    }

    /** The kernel's name for the process, or empty. */
    public String name(int pid) {
        String line = read(root + pid + "/comm", FIRST_READ_BYTES);
        return line.isEmpty() ? line : line.substring(0, line.length() - 1);
    }

    /** Whether the process has given up root. */
    public boolean isUnprivileged(int pid) {
        try {
            return Files.getAttribute(Path.of(root + pid), "unix:uid") instanceof Integer uid && uid != 0;
        } catch (IOException gone) {
            return false;
        }
    }

    /** The first 16 KiB of the arguments, less one that is cut. It can hang. */
    public List<String> arguments(int pid) {
        return terminatedStrings(read(root + pid + "/cmdline", MAX_ARGUMENT_BYTES));
    }

    /** The first MiB of the environment that the process started with. It can hang. */
    public Map<String, String> environment(int pid) {
        Map<String, String> environment = new HashMap<>();
        for (String variable : terminatedStrings(read(root + pid + "/environ", MAX_ENVIRONMENT_BYTES))) {
            int equals = variable.indexOf('=');
            if (equals > 0) {
                environment.putIfAbsent(variable.substring(0, equals), variable.substring(equals + 1));
            }
        }
        return environment;
    }

    /** It can hang, and walks all its pages. Where those cannot be read, all that is resident counts as in use. */
    public AnonymousPages anonymousPages(int pid) {
        String pages = read(root + pid + "/smaps_rollup", MAX_STATUS_BYTES);
        if (pages.isEmpty()) {
            ProcessSample sample = sample(pid);
            return new AnonymousPages(sample == null ? 0 : sample.rssBytes(), 0);
        }
        long freeBytes = number(pages, "LazyFree", 10) * 1024;
        return new AnonymousPages(number(pages, "Anonymous", 10) * 1024 - freeBytes, freeBytes);
    }

    /** The number after {@code key:} at the start of a line, or 0. */
    static long number(String lines, String key, int radix) {
        return lines.lines()
                .filter(line -> line.startsWith(key + ":"))
                .map(line -> line.substring(key.length() + 1).strip().split(" ", 2)[0])
                .mapToLong(digits -> Long.parseUnsignedLong(digits, radix))
                .findFirst()
                .orElse(0);
    }

    private static List<String> terminatedStrings(String text) {
        List<String> strings = Arrays.asList(text.split("\0", -1));
        return strings.subList(0, strings.size() - 1);
    }

    static String read(String file, int maxBytes) {
        try (InputStream in = new FileInputStream(file)) {
            byte[] bytes = new byte[FIRST_READ_BYTES];
            int length = in.readNBytes(bytes, 0, bytes.length);
            while (length == bytes.length && length < maxBytes) {
                bytes = Arrays.copyOf(bytes, length * 2);
                length += in.readNBytes(bytes, length, length);
            }
            return new String(bytes, 0, length, StandardCharsets.UTF_8);
        } catch (IOException gone) {
            return "";
        }
    }
}
