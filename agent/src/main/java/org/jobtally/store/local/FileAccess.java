package org.jobtally.store.local;

import java.io.IOException;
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
}
