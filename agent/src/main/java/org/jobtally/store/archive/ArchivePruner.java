package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Log;

/**
 * Removes old files from the archive. Once a day the first node to publish makes the day's lease file and does the
 * work, so the cost to the file server does not grow with the number of nodes.
 */
final class ArchivePruner {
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
        String leaseName = LEASE + day;
        Path lease = root.resolve(leaseName);
        try {
            Files.createFile(lease);
        } catch (FileAlreadyExistsException e) {
            return;
        }
        // The file server's time too, so that one node with a wrong clock cannot empty the archive.
        Instant server = Files.getLastModifiedTime(lease).toInstant();
        Instant cutoff = (server.isBefore(now) ? server : now).minus(maxAge);
        DiskFiles.list(root, name -> {
            Long uid = UserShelf.uidOf(name);
            try {
                if (uid != null) {
                    pruneUser(uid, cutoff);
                } else if (name.startsWith(LEASE) && !name.equals(leaseName)) {
                    expire(root.resolve(name), now.minus(Duration.ofDays(2)), FileAccess.DIRECT);
                }
            } catch (IOException e) {
                Log.warn("cannot remove old files from " + root.resolve(name) + ": " + DiskFiles.cause(e));
            }
        });
    }

    private void pruneUser(long uid, Instant cutoff) throws IOException {
        Path directory = UserShelf.directory(root, uid);
        FileAccess owner = Impersonation.of(uid);
        if (!owner.call(() -> UserShelf.isOwnDirectory(directory, uid))) {
            return;
        }
        DiskFiles.list(directory, owner, name -> {
            Path bucket = directory.resolve(name);
            BasicFileAttributes found = owner.attributes(bucket);
            if (found != null && found.isDirectory()) {
                pruneBucket(bucket, cutoff, owner);
            }
        });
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
