package org.jobtally.cli;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.report.Terminal;
import org.jobtally.store.local.DiskFiles;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a reading command writes. */
final class Destination {
    private static final int BUFFER_BYTES = 1 << 16;

    @Option(names = "--output", paramLabel = "FILE", order = 50, description = "Write into this file, not to stdout.")
    private @Nullable Path file;

    interface Content {
        void write(OutputStream out, boolean colour) throws IOException;
    }

    /** A reader that leaves early, as {@code head} does, is no failure. */
    void write(Content content) {
        try {
            if (file == null) {
                OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_BYTES);
                content.write(out, Terminal.takesColour(1));
                out.flush();
            } else {
                try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), BUFFER_BYTES)) {
                    content.write(out, false);
                }
            }
        } catch (UncheckedIOException e) {
            fail(e.getCause());
        } catch (IOException e) {
            fail(e);
        }
    }

    private void fail(@Nullable IOException e) {
        if (e != null && !"Broken pipe".equals(e.getMessage())) {
            throw CommandFailure.failed(
                    "cannot write " + (file == null ? "to stdout" : file) + ": " + DiskFiles.cause(e));
        }
    }
}
