package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jspecify.annotations.Nullable;

/** A directory of records, laid out by {@link RecordNames}: a node's store, or one user's part of the archive. */
public final class RecordDirectory {
    /** The most jobs of one array that a lookup follows; it fails past that. */
    static final int MAX_MEMBERS = 200_000;
    /** Slurm's ids fill 67,000 at most. */
    private static final int MAX_BUCKETS = 250_000;

    /** How far the clock of a file server may be behind that of a node. */
    private static final Duration CLOCK_SKEW = Duration.ofDays(1);

    private final Path root;
    private final FileAccess access;

    public RecordDirectory(Path root, FileAccess access) {
        this.root = root;
        this.access = access;
    }

    public Path bucket(String name) {
        return root.resolve(RecordNames.bucket(name));
    }

    public Path path(String name) {
        return bucket(name).resolve(name);
    }

    /** The names of the files that may be the job's, or those of its array's tasks. */
    public void find(JobId id, DiskFiles.Visitor names) throws IOException {
        String key = RecordNames.part(id.key());
        Object index = id.arrayTask() != null ? id.arrayTask() : id.hetOffset();
        Map<String, Set<String>> membersByBucket = new TreeMap<>();
        int[] members = {0};
        list(RecordNames.bucket(key), name -> {
            if (!JobId.keyOf(RecordNames.firstPart(name)).equals(key)) {
                return;
            }
            if (!name.endsWith(RecordNames.MEMBER)) {
                names.visit(name);
                return;
            }
            String[] parts = RecordNames.stem(name).split(RecordNames.SEPARATOR, -1);
            boolean wanted = parts.length == 3 && (index == null || parts[1].equals(index.toString()));
            if (wanted && !JobId.keyOf(parts[2]).equals(key)) {
                if (++members[0] > MAX_MEMBERS) {
                    throw new IOException("job " + id + " has over " + MAX_MEMBERS + " tasks; name single ones");
                }
                membersByBucket
                        .computeIfAbsent(RecordNames.bucket(parts[2]), unused -> new HashSet<>())
                        .add(parts[2]);
            }
        });
        for (Map.Entry<String, Set<String>> bucket : membersByBucket.entrySet()) {
            list(bucket.getKey(), name -> {
                if (bucket.getValue().contains(RecordNames.firstPart(name))) {
                    names.visit(name);
                }
            });
        }
    }

    /** Every file's name, less the buckets that nothing was put in since {@code since}. */
    public void walk(@Nullable Instant since, DiskFiles.Visitor names) throws IOException {
        for (String bucket : buckets(since).keySet()) {
            names(bucket, names);
        }
    }

    /** When each bucket was last changed, for those that were since then. Those of close ids come together. */
    public Map<String, Instant> buckets(@Nullable Instant since) throws IOException {
        Map<String, Instant> buckets =
                new TreeMap<>(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
        DiskFiles.list(root, access, name -> {
            BasicFileAttributes found = name.indexOf('.') < 0 ? access.attributes(root.resolve(name)) : null;
            Instant changed = found != null && found.isDirectory()
                    ? found.lastModifiedTime().toInstant()
                    : null;
            if (changed != null && (since == null || changed.isAfter(since.minus(CLOCK_SKEW)))) {
                buckets.put(name, changed);
            }
            if (buckets.size() > MAX_BUCKETS) {
                throw new IOException("it holds over " + MAX_BUCKETS + " directories");
            }
        });
        return buckets;
    }

    public void names(String bucket, DiskFiles.Visitor names) throws IOException {
        DiskFiles.list(root.resolve(bucket), access, name -> {
            if (RecordNames.bucket(name).equals(bucket)) {
                names.visit(name);
            }
        });
    }

    public NodeRecord record(String name) throws IOException {
        return named(name, RecordFile.read(path(name)));
    }

    /** Empty if the file has gone since it was listed, or cannot be read, which is a problem. */
    public <T> Optional<T> tryRead(String name, FileAccess.Operation<T> read, Consumer<String> problems) {
        try {
            return Optional.of(read.run());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            problems.accept(path(name) + " was skipped: " + DiskFiles.cause(e));
            return Optional.empty();
        }
    }

    /** Refuses a record under another's name, which would count twice or be read with the wrong rows. */
    public static NodeRecord named(String name, NodeRecord record) throws IOException {
        if (!RecordNames.stem(record).equals(RecordNames.stem(name))) {
            throw new IOException("the file's name does not fit the record in it");
        }
        return record;
    }

    /** Streams a record's rows from the first of the places that has them. */
    public static void rows(List<RecordDirectory> places, NodeRecord record, String location, Consumer<ProcessRow> rows)
            throws IOException {
        for (RecordDirectory place : places) {
            Path file = place.path(RecordNames.stem(record) + RecordNames.ROWS);
            if (place.access.attributes(file) != null) {
                RowReader.read(file, place.access, Long.MAX_VALUE, record, rows);
                return;
            }
        }
        if (record.processes() != null && record.processes() > 0) {
            throw new IOException("the process rows of job " + record.jobId() + " on " + record.node()
                    + " are not kept in " + location);
        }
    }

    private void list(String bucket, DiskFiles.Visitor names) throws IOException {
        Path directory = root.resolve(bucket);
        BasicFileAttributes found = access.attributes(directory);
        if (found != null && found.isDirectory()) {
            DiskFiles.list(directory, access, names);
        }
    }
}
