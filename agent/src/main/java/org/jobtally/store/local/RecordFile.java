package org.jobtally.store.local;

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
        return read(NodeRecord.class, NodeRecord.FORMAT, file);
    }

    public static <T> T read(Class<T> type, int newestFormat, Path file) throws IOException {
        try (InputStream in = FileAccess.DIRECT.open(file)) {
            return read(type, newestFormat, in);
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
