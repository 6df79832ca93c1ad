package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** Puts files in the archive, each as its job's owner. It blocks for as long as the file system does. */
final class ArchiveWriter {
    static final int SET_GROUP_ID = 02000;
    private static final int ROOT_WRITES = 0755;
    private static final int ALL_WRITE_OWN = 01777;

    private final ArchiveSettings settings;
    private final Path root;

    /** Where the archive passes its group on to new files, that group is the admins', who may read them. */
    record Modes(boolean shared, FileAttribute<?> directory, FileAttribute<?> file) {
        static final Modes SHARED = new Modes(true, DiskFiles.mode("rwxr-x---"), DiskFiles.mode("rw-r-----"));
        static final Modes PRIVATE = new Modes(false, DiskFiles.PRIVATE_DIRECTORY, DiskFiles.PRIVATE_FILE);

        static Modes under(int directoryMode) {
            return (directoryMode & SET_GROUP_ID) != 0 ? SHARED : PRIVATE;
        }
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
        int mode = OwnerAccess.uidOf(root) == 0 ? ROOT_WRITES : ALL_WRITE_OWN;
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

    /**
     * The record goes last: whoever finds it finds the rest. One that is there stays, since what comes later can only be
     * the same, or an old checkpoint of it.
     */
    void putEnded(NodeRecord record, DiskFiles.@Nullable Content rows) throws IOException {
        String stem = RecordNames.stem(record);
        byte[] json = Json.toLine(record);
        Target target = new Target(record);
        BasicFileAttributes there = target.owner.attributes(target.records.path(stem + RecordNames.RECORD));
        if (there != null && there.isRegularFile()) {
            return;
        }
        if (rows != null) {
            target.put(stem + RecordNames.ROWS, out -> {
                rows.writeTo(out);
                out.force(false);
            });
        }
        target.putMembers();
        target.put(stem + RecordNames.RECORD, out -> {
            DiskFiles.writeAll(out, ByteBuffer.wrap(json));
            out.force(false);
        });
        if (settings.runningInterval() != null) {
            Path live = target.records.path(stem + RecordNames.LIVE);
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
        final RecordDirectory records;
        private final NodeRecord record;
        private final long uid;
        private final Modes modes;
        private final Set<Path> checkedBuckets = new HashSet<>();

        Target(NodeRecord record) throws IOException {
            this.record = record;
            uid = UserDirectory.uidOf(record);
            if (uid != OwnerAccess.SELF && OwnerAccess.SELF != 0) {
                throw new IOException("only root can archive the jobs of uid " + uid);
            }
            owner = OwnerAccess.of(uid);
            int mode = (Integer) owner.call(() -> Files.getAttribute(root, "unix:mode"));
            modes = Modes.under(mode);
            records = new RecordDirectory(userDirectory(), owner);
        }

        void put(String name, DiskFiles.Content content) throws IOException {
            Path bucket = records.bucket(name);
            if (checkedBuckets.add(bucket) && !make(bucket)) {
                throw new IOException(bucket + " is not a directory that uid " + uid + " owns");
            }
            Path file = records.path(name);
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
                    if (owner.attributes(records.path(name)) == null) {
                        throw e;
                    }
                }
            }
        }

        private Path userDirectory() throws IOException {
            Path usual = root.resolve(Long.toString(uid));
            if (claim(usual)) {
                return usual;
            }
            List<Path> own = new ArrayList<>();
            DiskFiles.list(root, owner, name -> {
                if (Objects.equals(UserDirectory.uidOf(name), uid) && isOwn(root.resolve(name))) {
                    own.add(root.resolve(name));
                }
            });
            if (!own.isEmpty()) {
                return Collections.min(own);
            }
            Path other = root.resolve(uid + UserDirectory.randomSuffix());
            if (!claim(other)) {
                owner.call(() -> Files.deleteIfExists(other));
                throw new IOException("the file server gives uid " + uid + " no directory of its own");
            }
            Log.warn(usual + " is not a directory that uid " + uid + " owns, so that user's records go in " + other);
            return other;
        }

        /** Where users may not write in the archive's top, root makes their directories, or finishes doing so. */
        private boolean claim(Path directory) throws IOException {
            try {
                if (make(directory)) {
                    return true;
                }
            } catch (AccessDeniedException e) {
                if (OwnerAccess.uidOf(root) != 0) {
                    throw e;
                }
                create(directory);
            }
            if (UserDirectory.isOwn(directory, 0)) {
                Files.setAttribute(directory, "unix:uid", (int) uid, LinkOption.NOFOLLOW_LINKS);
            }
            return isOwn(directory);
        }

        /** Makes the directory as the owner if there is none, and says whether it is theirs. */
        private boolean make(Path directory) throws IOException {
            if (isOwn(directory)) {
                return true;
            }
            if (owner.call(() -> create(directory))
                    && modes.shared()
                    && !owner.call(() -> Files.getPosixFilePermissions(directory))
                            .contains(PosixFilePermission.GROUP_READ)) {
                Log.warn("the agent's umask hides new records in " + root + " from the admins; use 0027 or 0022");
            }
            return isOwn(directory);
        }

        private boolean create(Path directory) throws IOException {
            try {
                Files.createDirectory(directory, modes.directory());
                return true;
            } catch (FileAlreadyExistsException e) {
                return false;
            }
        }

        private boolean isOwn(Path directory) throws IOException {
            return owner.call(() -> UserDirectory.isOwn(directory, uid));
        }
    }
}
