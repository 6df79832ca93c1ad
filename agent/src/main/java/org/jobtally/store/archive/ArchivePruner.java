package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Log;

/**
 * Removes old files from the archive, and indexes the new. Once a day the first node to publish makes the day's lease file and does the
 * work, so the cost to the file server does not grow with the number of nodes.
 */
final class ArchivePruner {
    /** Then the day and a random suffix. Only a file that an agent made counts, since users may write here too. */
    private static final String LEASE = ".pruned-";

    private final Path root;
    private final Duration maxAge;
    private final Supplier<Instant> clock;
    private long lastDay = Long.MIN_VALUE;

    ArchivePruner(ArchiveSettings settings, Supplier<Instant> clock) {
        this.root = settings.root();
        this.maxAge = settings.maxAge();
        this.clock = clock;
    }

    /** Call it from one thread at a time. */
    void pruneIfFirstToday() throws IOException {
        Instant now = clock.get();
        long day = TimeUnit.SECONDS.toDays(now.getEpochSecond());
        if (day == lastDay) {
            return;
        }
        lastDay = day;
        Path lease = Files.createFile(root.resolve(LEASE + day + UserDirectory.randomSuffix()));
        // The file server says who agents are: root, or whom it squashes root to.
        long agents = OwnerAccess.uidOf(lease);
        List<Path> leases = new ArrayList<>();
        DiskFiles.list(root, name -> {
            try {
                if (name.startsWith(LEASE)
                        && OwnerAccess.uidOf(root.resolve(name), LinkOption.NOFOLLOW_LINKS) == agents) {
                    leases.add(root.resolve(name));
                }
            } catch (NoSuchFileException e) {
                // Another node has withdrawn its own.
            }
        });
        leases.remove(lease);
        if (leases.stream()
                .anyMatch(other ->
                        other.toString().startsWith(root.resolve(LEASE + day).toString()))) {
            Files.delete(lease);
            return;
        }
        for (Path old : leases) {
            expire(old, now.minus(Duration.ofDays(2)), FileAccess.DIRECT);
        }
        // The file server's time too, so that one node with a wrong clock cannot empty the archive.
        Instant server = Files.getLastModifiedTime(lease).toInstant();
        Instant cutoff = (server.isBefore(now) ? server : now).minus(maxAge);
        DiskFiles.list(root, name -> {
            Long uid = UserDirectory.uidOf(name);
            try {
                if (uid != null) {
                    pruneUser(new UserDirectory(root.resolve(name), uid, OwnerAccess.of(uid)), cutoff);
                }
            } catch (IOException | RuntimeException e) {
                // Whatever one user puts in their directory, the others' are still pruned.
                Log.warn("cannot prune and index " + root.resolve(name) + ": " + DiskFiles.cause(e));
            }
        });
    }

    private static void pruneUser(UserDirectory user, Instant cutoff) throws IOException {
        if (!user.isOwn()) {
            return;
        }
        DiskFiles.list(user.path, user.access, name -> {
            BasicFileAttributes found = user.access.attributes(user.path.resolve(name));
            if (found != null && found.isDirectory()) {
                pruneBucket(user.path.resolve(name), cutoff, user.access);
            }
        });
        new WasteIndex(user).update();
    }

    /** A name gives its job's start, so a bucket of young jobs costs one listing and no look at any file. */
    private static void pruneBucket(Path bucket, Instant cutoff, FileAccess owner) throws IOException {
        boolean[] holdsJobs = {false};
        DiskFiles.list(bucket, owner, name -> {
            Instant start = RecordNames.start(name.replace(DiskFiles.PARTIAL, ""));
            if (start != null) {
                holdsJobs[0] |= start.isAfter(cutoff) || !expire(bucket.resolve(name), cutoff, owner);
            }
        });
        if (holdsJobs[0]) {
            return;
        }
        DiskFiles.list(bucket, owner, name -> {
            if (name.contains(RecordNames.MEMBER)) {
                expire(bucket.resolve(name), cutoff, owner);
            }
        });
        try {
            owner.call(() -> Files.deleteIfExists(bucket));
        } catch (DirectoryNotEmptyException e) {
            // A later array still points from here, or the user keeps something in it.
        }
    }

    /** Whether the file is gone. */
    private static boolean expire(Path file, Instant cutoff, FileAccess owner) throws IOException {
        return owner.call(() -> {
            BasicFileAttributes found = DiskFiles.attributes(file);
            return found == null
                    || (!found.isDirectory()
                            && found.lastModifiedTime().toInstant().isBefore(cutoff)
                            && Files.deleteIfExists(file));
        });
    }
}
