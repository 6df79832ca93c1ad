package org.jobtally.kernel.cgroup;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A small file of the kernel's: one number, or lines of {@code key number}. Reading and parsing never throw. */
public final class KernelFile {
    /** Several times the longest such file, {@code /proc/vmstat}. */
    private static final int MAX_BYTES = 32 * 1024;

    private static final ThreadLocal<byte[]> buffer = ThreadLocal.withInitial(() -> new byte[MAX_BYTES]);
    private static final KernelFile ABSENT = new KernelFile("");

    private final String text;

    KernelFile(String text) {
        this.text = text;
    }

    /** A file that is missing, or whose cgroup goes during the read ({@code ENODEV}), has no values. */
    public static KernelFile read(@Nullable Path directory, String name) {
        if (directory == null) {
            return ABSENT;
        }
        byte[] bytes = buffer.get();
        try (InputStream in = new FileInputStream(directory + "/" + name)) {
            return new KernelFile(
                    new String(bytes, 0, in.readNBytes(bytes, 0, bytes.length), StandardCharsets.ISO_8859_1));
        } catch (IOException gone) {
            return ABSENT;
        }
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
        for (int at = text.indexOf(key); at >= 0 && at < text.length(); at = text.indexOf(key, at + 1)) {
            int end = at + key.length();
            if ((at == 0 || text.charAt(at - 1) == '\n') && text.startsWith(" ", end)) {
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
