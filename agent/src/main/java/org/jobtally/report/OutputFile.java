package org.jobtally.report;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import org.jobtally.store.local.DiskFiles;
import org.jspecify.annotations.Nullable;

/**
 * Where a command writes its result. Opening it destroys nothing, and a stream that the caller opened, such as a log
 * behind {@code /dev/stderr}, is only ever added to. Every failure names the file.
 */
public final class OutputFile {
    private static final int BUFFER_BYTES = 64 << 10;

    private final String name;
    private final OutputStream stream;
    /** Null for anything but a regular file whose content is to be replaced. */
    private final @Nullable FileChannel replaced;

    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    private OutputFile(String name, OutputStream stream, @Nullable FileChannel replaced) {
        this.name = name;
        this.stream = stream;
        this.replaced = replaced;
    }

    public static OutputFile stdout() {
        return standard("to stdout", FileDescriptor.out);
    }

    public static OutputFile stderr() {
        return standard("to stderr", FileDescriptor.err);
    }

    public static OutputFile open(Path path, String name) throws IOException {
        if (isSame(path, Path.of("/proc/self/fd/1"))) {
            return standard(name, FileDescriptor.out);
        }
        if (isSame(path, Path.of("/proc/self/fd/2"))) {
            return standard(name, FileDescriptor.err);
        }
        try {
            if (path.toString().matches("/(dev|proc/self)/fd/\\d+")) {
                // The link has the descriptor's mode. A number that the caller did not open may be one of our jars.
                if (!Files.getPosixFilePermissions(path, LinkOption.NOFOLLOW_LINKS)
                        .contains(PosixFilePermission.OWNER_WRITE)) {
                    throw new IOException("it is not open for writing");
                }
                return new OutputFile(name, Files.newOutputStream(path, StandardOpenOption.APPEND), null);
            }
            FileChannel file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            return new OutputFile(name, Channels.newOutputStream(file), Files.isRegularFile(path) ? file : null);
        } catch (IOException e) {
            throw failure(name, e);
        }
    }

    public static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException absent) {
            return false;
        }
    }

    public boolean isReplaced() {
        return replaced != null;
    }

    /** Removes what the file held before. */
    public void empty() throws IOException {
        try {
            if (replaced != null) {
                replaced.truncate(0);
            }
        } catch (IOException e) {
            throw failure(name, e);
        }
    }

    /** Writes the whole content, once. */
    public void write(Content content) throws IOException {
        empty();
        try (OutputStream out = new BufferedOutputStream(stream, BUFFER_BYTES)) {
            content.writeTo(out);
        } catch (UncheckedIOException e) {
            throw failure(name, e.getCause());
        } catch (IOException e) {
            throw failure(name, e);
        }
    }

    private static OutputFile standard(String name, FileDescriptor descriptor) {
        OutputStream neverClosed = new FileOutputStream(descriptor) {
            @Override
            public void close() {}
        };
        return new OutputFile(name, neverClosed, null);
    }

    private static IOException failure(String name, @Nullable IOException e) {
        return new IOException("cannot write " + name + ": " + DiskFiles.cause(e), e);
    }
}
