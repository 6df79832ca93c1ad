package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** What an earlier agent left in the running directory. A file that cannot be used is set aside, until it expires. */
final class Recovery {
    final Map<RunningFiles, SavedJob> running = new LinkedHashMap<>();
    final Map<RunningFiles, NodeRecord> ended = new LinkedHashMap<>();
    long damagedFiles;

    private final StateLayout layout;

    Recovery(StateLayout layout) throws IOException {
        this.layout = layout;
        Set<String> stems = new TreeSet<>();
        DiskFiles.list(layout.running(), name -> {
            if (name.endsWith(DiskFiles.PARTIAL)) {
                setAside(layout.running().resolve(name), "its writing was cut short");
            } else {
                stems.add(RecordNames.stem(name));
            }
        });
        for (String stem : stems) {
            recover(new RunningFiles(layout.running(), stem));
        }
    }

    private void recover(RunningFiles files) throws IOException {
        NodeRecord record = read(NodeRecord.class, NodeRecord.FORMAT, files.ended());
        if (record != null) {
            ended.put(files, record);
            return;
        }
        SavedJob saved = read(SavedJob.class, SavedJob.FORMAT, files.checkpoint());
        BasicFileAttributes rows = DiskFiles.attributes(files.rows());
        if (saved != null && saved.rowBytes() <= (rows == null ? 0 : rows.size())) {
            running.put(files, saved);
            return;
        }
        if (rows != null) {
            setAside(files.rows(), saved == null ? "its job has no checkpoint" : "it is shorter than it was");
        }
        if (saved != null) {
            long lostRows = saved.checkpoint().nextSeq();
            running.put(
                    files,
                    new SavedJob(saved.format(), saved.bootId(), saved.instance(), 0, lostRows, saved.checkpoint()));
        }
    }

    private <T> @Nullable T read(Class<T> type, int format, Path file) {
        try {
            return DiskFiles.attributes(file) == null ? null : RecordFile.read(type, format, file);
        } catch (IOException e) {
            setAside(file, DiskFiles.cause(e));
            return null;
        }
    }

    private void setAside(Path file, String why) {
        damagedFiles++;
        Path target = layout.damaged().resolve(String.valueOf(file.getFileName()));
        try {
            Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
            Log.warn("set " + file + " aside in " + layout.damaged() + ": " + why);
        } catch (IOException e) {
            Log.warn("cannot use " + file + " (" + why + "), nor set it aside: " + DiskFiles.cause(e));
        }
    }
}
