package org.jobtally.kernel.cgroup;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The files of one directory that are read many times a second, since to open one costs as much as to read it. */
public final class OpenFiles implements AutoCloseable {
    private final @Nullable Path directory;
    private final Map<String, FileInputStream> open = new HashMap<>();

    public OpenFiles(@Nullable Path directory) {
        this.directory = directory;
    }

    /** As {@link KernelFile#read}. The file then stays open until {@link #close}, after which it can be read again. */
    public KernelFile read(String name) {
        if (directory == null) {
            return KernelFile.ABSENT;
        }
        try {
            FileInputStream in = open.get(name);
            if (in == null) {
                in = new FileInputStream(directory + "/" + name);
                open.put(name, in);
            } else {
                in.getChannel().position(0);
            }
            return KernelFile.read(in);
        } catch (IOException gone) {
            close(open.remove(name));
            return KernelFile.ABSENT;
        }
    }

    @Override
    public void close() {
        open.values().forEach(this::close);
        open.clear();
    }

    private void close(@Nullable FileInputStream in) {
        try {
            if (in != null) {
                in.close();
            }
        } catch (IOException e) {
            Log.error("closing a file of " + directory, e);
        }
    }
}
