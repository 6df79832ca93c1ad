package org.jobtally.store.archive;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;
import org.jobtally.store.NodeWaste;
import org.jobtally.store.Resource;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.RecordNames;
import org.jspecify.annotations.Nullable;

/**
 * Spares {@code waste} the parsing of one user's records: {@code UID/42.index} has an {@link IndexEntry} for each record
 * in the buckets 420 to 429. It is only a cache. The files say which records there are, and an entry counts only while its
 * record has the size and time that it had, so an index that is stale, torn or missing costs time and changes no answer.
 */
final class WasteIndex {
    private static final String SUFFIX = ".index";

    /** Raise it when an entry's layout or {@link NodeWaste}'s rules change. Files of another format are not read. */
    private static final int FORMAT = 1;

    /** Room for 10,000 records of 10 commands. Further records are read from their own files. */
    private static final int MAX_BYTES = 8 << 20;

    /** An index that was written this long after its buckets last changed has missed no record. */
    private static final Duration SETTLED = Duration.ofHours(1);

    private final UserDirectory user;

    private interface RecordVisitor {
        /** @param entry null unless the index has one that still holds */
        void visit(String name, BasicFileAttributes file, @Nullable IndexEntry entry) throws IOException;
    }

    WasteIndex(UserDirectory user) {
        this.user = user;
    }

    /** Gives each record of the buckets that changed since then: as its waste, or else as a name for the caller to read. */
    void scan(@Nullable Instant since, Resource resource, Consumer<NodeWaste> indexed, Consumer<String> others)
            throws IOException {
        for (Map.Entry<String, List<String>> index :
                byIndex(user.records.buckets(since)).entrySet()) {
            forEachRecord(index.getValue(), load(index.getKey()), (name, file, entry) -> {
                NodeWaste waste = entry == null ? null : decode(entry, resource);
                if (waste != null) {
                    indexed.accept(waste);
                } else {
                    others.accept(name);
                }
            });
        }
    }

    /** Writes the indexes of the buckets that changed since then from the records alone, and counts those. */
    long rebuild(@Nullable Instant since) throws IOException {
        Map<String, List<String>> indexes = byIndex(user.records.buckets(null));
        long records = 0;
        for (String index : byIndex(user.records.buckets(since)).keySet()) {
            records += write(index, indexes.getOrDefault(index, List.of()), Map.of());
        }
        return records;
    }

    /** Adds new records, and removes an index whose buckets have gone. */
    void update() throws IOException {
        Map<String, Instant> buckets = user.records.buckets(null);
        Map<String, List<String>> indexes = byIndex(buckets);
        DiskFiles.list(user.path, user.access, name -> {
            if (name.endsWith(SUFFIX) && !indexes.containsKey(name)) {
                user.access.call(() -> Files.deleteIfExists(user.path.resolve(name)));
            }
        });
        for (Map.Entry<String, List<String>> index : indexes.entrySet()) {
            BasicFileAttributes file = user.access.attributes(user.path.resolve(index.getKey()));
            Instant settled = file == null
                    ? Instant.MIN
                    : file.lastModifiedTime().toInstant().minus(SETTLED);
            if (index.getValue().stream().map(buckets::get).anyMatch(settled::isBefore)) {
                write(index.getKey(), index.getValue(), load(index.getKey()));
            }
        }
    }

    private int write(String index, List<String> buckets, Map<String, IndexEntry> old) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        int[] records = {0};
        forEachRecord(buckets, old, (name, file, known) -> {
            IndexEntry entry = known != null || bytes.size() > MAX_BYTES ? known : entryOf(name, file);
            if (entry != null && bytes.size() <= MAX_BYTES) {
                entry.writeTo(out);
                records[0]++;
            }
        });
        byte[] entries = bytes.toByteArray();
        ByteBuffer whole = ByteBuffer.allocate(2 * Integer.BYTES + entries.length);
        whole.putInt(FORMAT)
                .putInt(checksum(ByteBuffer.wrap(entries)))
                .put(entries)
                .flip();
        return user.access.call(() -> {
            int mode = (Integer) Files.getAttribute(user.path, "unix:mode");
            DiskFiles.replace(
                    user.path.resolve(index),
                    ArchiveWriter.Modes.under(mode).file(),
                    file -> DiskFiles.writeAll(file, whole));
            return records[0];
        });
    }

    /** Null for a record that is out of the ordinary, which each reader then opens and names. */
    private @Nullable IndexEntry entryOf(String name, BasicFileAttributes file) throws IOException {
        NodeRecord record = user.records
                .tryRead(name, () -> user.ended(name), problem -> {})
                .filter(read -> read.state() == State.ENDED && read.uid() != null)
                .filter(read -> Plausibility.check(read, Findings.of(unused -> {}, problem -> {})))
                .orElse(null);
        return record == null ? null : IndexEntry.of(name, file, record);
    }

    private void forEachRecord(List<String> buckets, Map<String, IndexEntry> entries, RecordVisitor visitor)
            throws IOException {
        for (String bucket : buckets) {
            Path directory = user.path.resolve(bucket);
            user.records.names(bucket, name -> {
                BasicFileAttributes file =
                        name.endsWith(RecordNames.RECORD) ? user.access.attributes(directory.resolve(name)) : null;
                if (file != null) {
                    IndexEntry entry = entries.get(name);
                    visitor.visit(name, file, entry != null && entry.isOf(file) ? entry : null);
                }
            });
        }
    }

    /** Empty unless the file is whole. Two nodes that write it at once can tear it. */
    private Map<String, IndexEntry> load(String index) {
        Map<String, IndexEntry> entries = new HashMap<>();
        try (InputStream file = user.access.open(user.path.resolve(index))) {
            // The last entry may pass the bound.
            ByteBuffer in = ByteBuffer.wrap(file.readNBytes(MAX_BYTES + UserDirectory.MAX_FILE_BYTES));
            boolean whole = in.getInt() == FORMAT && in.getInt() == checksum(in.slice());
            while (whole && in.hasRemaining()) {
                IndexEntry entry = IndexEntry.read(in);
                entries.put(entry.name(), entry);
            }
            return entries;
        } catch (IOException | RuntimeException e) {
            return Map.of();
        }
    }

    private @Nullable NodeWaste decode(IndexEntry entry, Resource resource) throws IOException {
        try {
            return entry.waste(user, resource);
        } catch (RuntimeException e) {
            return null;
        }
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32 sum = new CRC32();
        sum.update(bytes);
        return (int) sum.getValue();
    }

    private static Map<String, List<String>> byIndex(Map<String, Instant> buckets) {
        return buckets.keySet().stream()
                .collect(Collectors.groupingBy(
                        bucket -> (bucket.length() == 1 ? "0" : bucket.substring(0, bucket.length() - 1)) + SUFFIX,
                        LinkedHashMap::new,
                        Collectors.toList()));
    }
}
