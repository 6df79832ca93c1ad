package org.jobtally.store.local;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Json;

/** Reads the JSON files of the store and the archive, each of which carries its {@code format}. */
public final class RecordFile {
    private RecordFile() {}

    public static NodeRecord read(Path file) throws IOException {
        return read(NodeRecord.class, NodeRecord.FORMAT, file, FileAccess.DIRECT);
    }

    public static <T> T read(Class<T> type, int newestFormat, Path file, FileAccess access) throws IOException {
        try (InputStream in = access.call(() -> DiskFiles.read(file))) {
            return read(type, newestFormat, in);
        }
    }

    /** For a file that a user can write. */
    public static <T> T readAtMost(int maxBytes, Class<T> type, int newestFormat, Path file, FileAccess access)
            throws IOException {
        try (InputStream in = access.call(() -> DiskFiles.read(file))) {
            byte[] json = in.readNBytes(maxBytes + 1);
            if (json.length > maxBytes) {
                throw new IOException("it is larger than " + (maxBytes >> 20) + " MiB");
            }
            return read(type, newestFormat, new ByteArrayInputStream(json));
        }
    }

    public static <T> T read(Class<T> type, int newestFormat, InputStream in) throws IOException {
        Object tree = Json.readTree(in);
        // Before binding, since a newer format may lack fields that this one requires.
        if (tree instanceof Map<?, ?> fields && fields.get("format") instanceof Long format && format > newestFormat) {
            throw new IOException("format " + format + " needs a newer jobtally");
        }
        return Json.bind(type, tree);
    }
}
