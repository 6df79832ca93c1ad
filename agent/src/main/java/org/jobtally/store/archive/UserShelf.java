package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.TaskRow;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordFile;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.Shelf;
import org.jspecify.annotations.Nullable;

/**
 * One user's directory in the archive, for reading. The user can write anything there, so a record counts only as
 * theirs: by the owner of the directory and of the file, which they cannot forge.
 */
final class UserShelf {
    private static final Pattern UID = Pattern.compile("0|[1-9]\\d{0,9}");
    /** More than any record that an agent writes. Parsed, a planted file can take twenty times its size. */
    static final int MAX_FILE_BYTES = 2 << 20;

    final long uid;
    final Shelf shelf;
    private final Path directory;
    private final FileAccess access;
    private @Nullable String ownerName;

    UserShelf(Path archive, long uid, FileAccess access) {
        this.uid = uid;
        this.directory = directory(archive, uid);
        this.access = access;
        this.shelf = new Shelf(directory, access);
    }

    static Path directory(Path archive, long uid) {
        return archive.resolve(Long.toString(uid));
    }

    /** The uid that a directory of this name is for, if any. */
    static @Nullable Long uidOf(String name) {
        return UID.matcher(name).matches() ? Long.valueOf(name) : null;
    }

    /** A job whose owner was never learned is root's. */
    static long uidOf(NodeRecord record) {
        return Objects.requireNonNullElse(record.uid(), 0L);
    }

    /** Whether the path exists. Throws unless it is a directory of that user's, and no link to one. */
    static boolean isOwnDirectory(Path path, long uid) throws IOException {
        Map<String, Object> found;
        try {
            found = Files.readAttributes(path, "unix:uid,isDirectory", LinkOption.NOFOLLOW_LINKS);
        } catch (NoSuchFileException e) {
            return false;
        }
        long owner = Integer.toUnsignedLong((Integer) Objects.requireNonNull(found.get("uid")));
        if (!Boolean.TRUE.equals(found.get("isDirectory")) || owner != uid) {
            String what = owner != uid ? "belongs to uid " + owner + ", not " + uid : "is not a directory";
            throw new FileSystemException(path.toString(), null, path + " " + what);
        }
        return true;
    }

    boolean exists() throws IOException {
        return access.call(() -> isOwnDirectory(directory, uid));
    }

    NodeRecord ended(String name) throws IOException {
        return verified(name, Shelf.named(name, read(NodeRecord.class, NodeRecord.FORMAT, name)));
    }

    /** Null if the job's final record has arrived. */
    @Nullable
    LiveJob running(String name) throws IOException {
        Path ended = shelf.path(RecordNames.stem(name) + RecordNames.RECORD);
        if (access.attributes(ended) != null) {
            return null;
        }
        LiveJob live = read(LiveJob.class, LiveJob.FORMAT, name);
        NodeRecord record = verified(name, Shelf.named(name, live.record()));
        List<TaskRow> tasks = live.tasks().stream()
                .filter(row -> row.jobId().equals(record.jobId()) && row.node().equals(record.node()))
                .toList();
        return new LiveJob(live.format(), record, tasks);
    }

    private <T> T read(Class<T> type, int format, String name) throws IOException {
        return RecordFile.readAtMost(MAX_FILE_BYTES, type, format, shelf.path(name), access);
    }

    private NodeRecord verified(String name, NodeRecord record) throws IOException {
        long owner = Integer.toUnsignedLong((Integer)
                access.call(() -> Files.getAttribute(shelf.path(name), "unix:uid", LinkOption.NOFOLLOW_LINKS)));
        if (owner != uid || uidOf(record) != uid) {
            long writer = owner != uid ? owner : uid;
            throw new IOException("uid " + writer + " wrote it, but it claims to be a job of uid " + uidOf(record));
        }
        String user = record.uid() == null ? null : trustedName(record.user());
        return Objects.equals(user, record.user()) ? record : record.withUser(user);
    }

    /** This machine's name for the uid. Where it has none, the record's, unless that is some other user's. */
    private @Nullable String trustedName(@Nullable String claimed) throws IOException {
        if (ownerName == null) {
            ownerName = access.call(() -> Files.getOwner(directory, LinkOption.NOFOLLOW_LINKS))
                    .getName();
        }
        if (!ownerName.equals(Integer.toString((int) uid))) {
            return ownerName;
        }
        if (claimed == null) {
            return null;
        }
        try {
            directory.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(claimed);
            return null;
        } catch (UserPrincipalNotFoundException e) {
            return claimed;
        }
    }
}
