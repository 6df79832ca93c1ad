package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashSet;
import java.util.Set;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.Shelf;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** Puts files in the archive, each as its job's owner. It blocks for as long as the file system does. */
final class ArchiveWriter {
    private static final int SET_GROUP_ID = 02000;
    private static final int ROOT_WRITES = 0755;
    private static final int ALL_WRITE_OWN = 01777;

    private final ArchiveSettings settings;
    private final Path root;

    /** Where the archive passes its group on to new files, that group is the admins', who may read them. */
    private record Modes(boolean shared, FileAttribute<?> directory, FileAttribute<?> file) {
        static final Modes SHARED = new Modes(true, DiskFiles.mode("rwxr-x---"), DiskFiles.mode("rw-r-----"));
        static final Modes PRIVATE = new Modes(false, DiskFiles.PRIVATE_DIRECTORY, DiskFiles.PRIVATE_FILE);
    }

    ArchiveWriter(ArchiveSettings settings) {
        this.settings = settings;
        this.root = settings.root();
    }

    /** Makes the archive's directory if there is none. */
    void createRoot() throws IOException {
        try {
            Files.createDirectory(root);
        } catch (FileAlreadyExistsException e) {
            return;
        }
        // A squashed root cannot give a directory away, so there the users must be able to make their own.
        int mode = Files.getAttribute(root, "unix:uid").equals(0) ? ROOT_WRITES : ALL_WRITE_OWN;
        Files.setAttribute(root, "unix:mode", mode);
        String group = settings.adminGroup();
        if (group != null && !shareWith(group, mode)) {
            // Users' directories that were made in it now would stay closed to the admins for good.
            Files.delete(root);
            throw new IOException("the agent cannot pass it to the group " + group + "; run: install -d -m "
                    + Integer.toOctalString(mode | SET_GROUP_ID) + " -g " + group + " " + root);
        }
        Log.info("made the archive " + root);
    }

    /** The systemd unit forbids setting the bit, and without CAP_FSETID the kernel drops it without a word. */
    private boolean shareWith(String group, int mode) {
        try {
            Files.getFileAttributeView(root, PosixFileAttributeView.class)
                    .setGroup(
                            root.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByGroupName(group));
            Files.setAttribute(root, "unix:mode", mode | SET_GROUP_ID);
            return ((Integer) Files.getAttribute(root, "unix:mode") & SET_GROUP_ID) != 0;
        } catch (IOException e) {
            return false;
        }
    }

    /** The record goes last: whoever finds it finds the rest. Doing it twice changes nothing. */
    void putEnded(NodeRecord record, @Nullable FileChannel rows) throws IOException {
        String stem = RecordNames.stem(record);
        byte[] json = Json.toLine(record);
        Target target = new Target(record);
        if (rows != null) {
            target.put(stem + RecordNames.ROWS, out -> {
                long size = rows.size();
                for (long done = 0; done < size; ) {
                    long copied = rows.transferTo(done, size - done, out);
                    if (copied == 0) {
                        throw new IOException("the file of process rows shrank");
                    }
                    done += copied;
                }
                out.force(false);
            });
        }
        target.putMembers();
        target.put(stem + RecordNames.RECORD, out -> {
            DiskFiles.writeAll(out, ByteBuffer.wrap(json));
            out.force(false);
        });
        if (settings.runningInterval() != null) {
            Path live = target.shelf.path(stem + RecordNames.LIVE);
            target.owner.call(() -> Files.deleteIfExists(live));
        }
    }

    void putRunning(LiveJob job) throws IOException {
        byte[] json = Json.toLine(job);
        Target target = new Target(job.record());
        target.putMembers();
        target.put(
                RecordNames.stem(job.record()) + RecordNames.LIVE,
                out -> DiskFiles.writeAll(out, ByteBuffer.wrap(json)));
    }

    /** One record's place: its owner's directory, which exists and is theirs. */
    private final class Target {
        final FileAccess owner;
        final Shelf shelf;
        private final NodeRecord record;
        private final long uid;
        private final Modes modes;
        private final Set<Path> checkedBuckets = new HashSet<>();

        Target(NodeRecord record) throws IOException {
            this.record = record;
            uid = UserShelf.uidOf(record);
            if (uid != Impersonation.SELF && !Impersonation.isPossible()) {
                throw new IOException("only root can archive the jobs of uid " + uid);
            }
            owner = Impersonation.of(uid);
            int mode = (Integer) owner.call(() -> Files.getAttribute(root, "unix:mode"));
            modes = (mode & SET_GROUP_ID) != 0 ? Modes.SHARED : Modes.PRIVATE;
            Path directory = UserShelf.directory(root, uid);
            shelf = new Shelf(directory, owner);
            try {
                ensure(directory);
            } catch (IOException e) {
                if (!giveDirectory(directory, e)) {
                    throw e;
                }
            }
        }

        void put(String name, DiskFiles.Content content) throws IOException {
            if (checkedBuckets.add(shelf.bucket(name))) {
                ensure(shelf.bucket(name));
            }
            Path file = shelf.path(name);
            owner.call(() -> {
                DiskFiles.replace(file, modes.file(), content);
                return file;
            });
        }

        /** Each node of a job writes the same member file, so one may rename it from under another. */
        void putMembers() throws IOException {
            for (String name : RecordNames.members(record)) {
                try {
                    put(name, out -> {});
                } catch (NoSuchFileException | FileAlreadyExistsException e) {
                    if (owner.attributes(shelf.path(name)) == null) {
                        throw e;
                    }
                }
            }
        }

        private void ensure(Path directory) throws IOException {
            boolean hidden = owner.call(() -> {
                if (UserShelf.isOwnDirectory(directory, uid)) {
                    return false;
                }
                try {
                    Files.createDirectory(directory, modes.directory());
                } catch (FileAlreadyExistsException e) {
                    // Another node was first; whose it is, is checked next.
                }
                return UserShelf.isOwnDirectory(directory, uid)
                        && modes.shared()
                        && !Files.getPosixFilePermissions(directory).contains(PosixFilePermission.GROUP_READ);
            });
            if (hidden) {
                Log.warn("the agent's umask hides new records in " + root + " from the admins; use 0027 or 0022");
            }
        }

        /** Where users may not write in the archive's top, root makes their directories, or finishes doing so. */
        private boolean giveDirectory(Path directory, IOException refusal) {
            try {
                if (refusal instanceof AccessDeniedException
                        && Files.getAttribute(root, "unix:uid").equals(0)) {
                    Files.createDirectory(directory, modes.directory());
                }
                if (!UserShelf.isOwnDirectory(directory, 0)) {
                    return false;
                }
                Files.setAttribute(directory, "unix:uid", (int) uid, LinkOption.NOFOLLOW_LINKS);
                return true;
            } catch (IOException e) {
                refusal.addSuppressed(e);
                return false;
            }
        }
    }
}
