package org.jobtally.store.archive;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.TaskRow;
import org.jobtally.store.local.FileAccess;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordFile;
import org.jobtally.store.local.RecordNames;
import org.jspecify.annotations.Nullable;

/**
 * One user's directory in the archive. The user can write anything there, so a record counts only as theirs: by the
 * owner of the directory and of the file, which they cannot forge.
 *
 * <p>Its name is the uid. Where all may write in the archive another user can take that name first, and then it is
 * {@code UID.RANDOM}, which no one can foresee. Readers take every directory that is the user's by name and by owner.
 */
final class UserDirectory {
    private static final Pattern NAME = Pattern.compile("(0|[1-9]\\d{0,9})(?:\\.\\p{XDigit}{1,16})?");

    /** More than an agent writes; a larger file is named and skipped. Parsed, one can take twenty times its size. */
    static final int MAX_FILE_BYTES = 2 << 20;

    final long uid;
    final Path path;
    final FileAccess access;
    final RecordDirectory records;
    private @Nullable String ownerName;

    /** The last claimed name that no user has. */
    private @Nullable String unusedName;

    UserDirectory(Path path, long uid, FileAccess access) {
        this.uid = uid;
        this.path = path;
        this.access = access;
        this.records = new RecordDirectory(path, access);
    }

    /** The uid that a directory of this name is for, if any. */
    static @Nullable Long uidOf(String name) {
        Matcher matcher = NAME.matcher(name);
        return matcher.matches() ? Long.valueOf(matcher.group(1)) : null;
    }

    /** A job whose owner was never learned is root's. */
    static long uidOf(NodeRecord record) {
        return Objects.requireNonNullElse(record.uid(), 0L);
    }

    static String randomSuffix() {
        return "." + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    }

    /** Whether it is a directory of that user's, and no link to one. */
    static boolean isOwn(Path path, long uid) throws IOException {
        try {
            Map<String, Object> found = Files.readAttributes(path, "unix:uid,isDirectory", LinkOption.NOFOLLOW_LINKS);
            return found.equals(Map.of("uid", (int) uid, "isDirectory", true));
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    boolean isOwn() throws IOException {
        return access.call(() -> isOwn(path, uid));
    }

    NodeRecord ended(String name) throws IOException {
        return verified(name, read(NodeRecord.class, NodeRecord.FORMAT, name));
    }

    /** Throws {@link NoSuchFileException} if the job's final record has arrived. */
    LiveJob running(String name) throws IOException {
        if (access.attributes(records.path(RecordNames.stem(name) + RecordNames.RECORD)) != null) {
            throw new NoSuchFileException(name);
        }
        LiveJob live = read(LiveJob.class, LiveJob.FORMAT, name);
        NodeRecord record = verified(name, live.record());
        List<TaskRow> tasks = live.tasks().stream()
                .filter(row -> row.jobId().equals(record.jobId()) && row.node().equals(record.node()))
                .toList();
        return new LiveJob(live.format(), record, tasks);
    }

    private <T> T read(Class<T> type, int format, String name) throws IOException {
        try (InputStream in = access.open(records.path(name))) {
            byte[] json = in.readNBytes(MAX_FILE_BYTES + 1);
            if (json.length > MAX_FILE_BYTES) {
                throw new IOException("it is larger than " + (MAX_FILE_BYTES >> 20) + " MiB");
            }
            return RecordFile.read(type, format, new ByteArrayInputStream(json));
        }
    }

    private NodeRecord verified(String name, NodeRecord record) throws IOException {
        RecordDirectory.named(name, record);
        if (uidOf(record) != uid) {
            throw new IOException("uid " + uid + " wrote it, but it claims to be a job of uid " + uidOf(record));
        }
        String user = record.uid() == null ? null : trustedName(record.user());
        return Objects.equals(user, record.user()) ? record : record.withUser(user);
    }

    /** This machine's name for the uid. Where it has none, the record's, unless that is some other user's. */
    @Nullable
    String trustedName(@Nullable String claimed) throws IOException {
        if (ownerName == null) {
            ownerName = access.call(() -> Files.getOwner(path, LinkOption.NOFOLLOW_LINKS))
                    .getName();
        }
        if (!ownerName.equals(Integer.toString((int) uid))) {
            return ownerName;
        }
        if (claimed == null || claimed.equals(unusedName)) {
            return claimed;
        }
        try {
            path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(claimed);
            return null;
        } catch (UserPrincipalNotFoundException e) {
            unusedName = claimed;
            return claimed;
        }
    }
}
