package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a path's modes let other users do. Access control lists are not read. */
final class Access {
    static final int READ = 4;
    static final int WRITE = 2;
    static final int EXECUTE = 1;

    private static final int GROUP_SHIFT = 3;
    private static final int STICKY = 01000;

    private Access() {}

    /** The path itself or the first directory above it that keeps other users from those rights; null if none. */
    static @Nullable Path closedToOthers(Path path, int rights) throws IOException {
        Path real = path.toRealPath();
        if ((mode(real) & rights) != rights) {
            return real;
        }
        for (Path above = real.getParent(); above != null; above = above.getParent()) {
            if ((mode(above) & EXECUTE) == 0) {
                return above;
            }
        }
        return null;
    }

    /** The file or its directory, if group or others could change or replace the file through it; else null. */
    static @Nullable Path openToChange(Path file) throws IOException {
        Path real = file.toRealPath();
        for (Path path : List.of(real, real.resolveSibling(".").normalize())) {
            if ((mode(path) & (WRITE << GROUP_SHIFT | WRITE)) != 0 && (mode(path) & STICKY) == 0) {
                return path;
            }
        }
        return null;
    }

    private static int mode(Path path) throws IOException {
        return (Integer) Files.getAttribute(path, "unix:mode");
    }
}
