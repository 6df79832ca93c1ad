package org.jobtally.store.local;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** With whose rights files are opened. Only the opening runs under them, never a caller's code. */
public interface FileAccess {
    FileAccess DIRECT = Operation::run;

    @FunctionalInterface
    interface Operation<T extends @Nullable Object> {
        T run() throws IOException;
    }

    <T extends @Nullable Object> T call(Operation<T> operation) throws IOException;

    /** As {@link DiskFiles#attributes}. */
    default @Nullable BasicFileAttributes attributes(Path path) throws IOException {
        return call(() -> Optional.ofNullable(DiskFiles.attributes(path))).orElse(null);
    }

    /** Opens a regular file: no link, and no pipe, which would block. */
    default InputStream open(Path file) throws IOException {
        return call(() -> {
            DiskFiles.requireRegular(file, LinkOption.NOFOLLOW_LINKS);
            return Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS);
        });
    }
}
