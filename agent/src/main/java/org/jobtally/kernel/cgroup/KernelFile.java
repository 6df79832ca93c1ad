package org.jobtally.kernel.cgroup;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A small file of the kernel's: one number, or lines of {@code key number}. Reading and parsing never throw. */
public final class KernelFile {
    /** Several times the longest such file, {@code /proc/vmstat}. */
    private static final int MAX_BYTES = 32 * 1024;

    private static final ThreadLocal<byte[]> buffer = ThreadLocal.withInitial(() -> new byte[MAX_BYTES]);
    static final KernelFile ABSENT = new KernelFile("");

    private final String text;
    /** Where each line starts, once a key is asked for. A reading asks for some twenty. */
    private int @Nullable [] lines;

    KernelFile(String text) {
        this.text = text;
    }

    /** A file that is missing, or whose cgroup goes during the read ({@code ENODEV}), has no values. */
    public static KernelFile read(@Nullable Path directory, String name) {
        if (directory == null) {
            return ABSENT;
        }
        try (InputStream in = new FileInputStream(directory + "/" + name)) {
            return read(in);
        } catch (IOException gone) {
            return ABSENT;
        }
    }

    static KernelFile read(InputStream in) throws IOException {
        byte[] bytes = buffer.get();
        return new KernelFile(new String(bytes, 0, in.readNBytes(bytes, 0, bytes.length), StandardCharsets.ISO_8859_1));
    }

    public String text() {
        return text;
    }

    /** Null if the file holds something else, such as {@code max}. */
    @Nullable
    public Long number() {
        return numberAt(0);
    }

    @Nullable
    public Long number(String key) {
        for (int at : lines()) {
            int end = at + key.length();
            if (end < text.length() && text.charAt(end) == ' ' && text.startsWith(key, at)) {
                return numberAt(end + 1);
            }
        }
        return null;
    }

    /** For keys that a kernel leaves out when it lacks the feature that they count. */
    public long sum(String... keys) {
        long sum = 0;
        for (String key : keys) {
            Long value = number(key);
            sum += value == null ? 0 : value;
        }
        return sum;
    }

    private int[] lines() {
        if (lines == null) {
            int[] starts = new int[64];
            int count = 1;
            for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) {
                starts = count == starts.length ? Arrays.copyOf(starts, 2 * count) : starts;
                starts[count++] = end + 1;
            }
            lines = Arrays.copyOf(starts, count);
        }
        return lines;
    }

    /** Values of 2^62 and above are v1's "no limit", or a counter that dipped below zero. */
    private @Nullable Long numberAt(int start) {
        int end = text.indexOf('\n', start);
        end = end < 0 ? text.length() : end;
        if (start == end || !Character.isDigit(text.charAt(start))) {
            return null;
        }
        try {
            long value = Long.parseLong(text, start, end, 10);
            return value < 1L << 62 ? value : null;
        } catch (NumberFormatException notANumber) {
            return null;
        }
    }
}
