package org.jobtally.store.local;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** File operations that leave no torn file and follow no link in a path's last part. */
public final class DiskFiles {
    /** Ends the name of a file that is still being written. */
    public static final String PARTIAL = ".part";

    public static final FileAttribute<?> PRIVATE_FILE = mode("rw-------");
    public static final FileAttribute<?> PRIVATE_DIRECTORY = mode("rwx------");

    @FunctionalInterface
    public interface Content {
        void writeTo(FileChannel channel) throws IOException;
    }

    @FunctionalInterface
    public interface Visitor {
        void visit(String name) throws IOException;
    }

    private DiskFiles() {}

    public static FileAttribute<?> mode(String permissions) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
    }

    /** Write, sync, rename: after a crash the file is the old one or the new one. */
    public static void replace(Path file, byte[] bytes) throws IOException {
        replace(file, PRIVATE_FILE, channel -> {
            writeAll(channel, ByteBuffer.wrap(bytes));
            channel.force(false);
        });
    }

    /** Writes under another name and renames. The content syncs itself if it must. */
    public static void replace(Path file, FileAttribute<?> mode, Content content) throws IOException {
        Path partial = file.resolveSibling(file.getFileName() + PARTIAL);
        FileChannel channel = createAnew(partial, mode);
        try {
            try (channel) {
                content.writeTo(channel);
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            try {
                Files.deleteIfExists(partial);
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    /** An exclusive create cannot be led into a link or a pipe that someone left under the name. */
    private static FileChannel createAnew(Path file, FileAttribute<?> mode) throws IOException {
        Set<OpenOption> options = Set.of(StandardOpenOption.WRITE, StandardOpenOption.CREATE_NEW);
        try {
            return FileChannel.open(file, options, mode);
        } catch (FileAlreadyExistsException e) {
            Files.delete(file);
            return FileChannel.open(file, options, mode);
        }
    }

    static FileChannel open(Path file, OpenOption option) throws IOException {
        return FileChannel.open(
                file, Set.of(StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS, option), PRIVATE_FILE);
    }

    public static void writeAll(FileChannel channel, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** Syncs a file, or the names in a directory. */
    public static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(false);
        }
    }

    /** Streams the names in a directory. One that does not exist is empty. */
    public static void list(Path directory, Visitor visitor) throws IOException {
        list(directory, FileAccess.DIRECT, visitor);
    }

    @SuppressWarnings("StreamResourceLeak") // It is opened with the rights of the access, and closed below.
    public static void list(Path directory, FileAccess access, Visitor visitor) throws IOException {
        DirectoryStream<Path> entries;
        try {
            // The JDK opens the path as a plain file first, which would block on a pipe; "pipe/." fails at once.
            entries = access.call(() -> Files.newDirectoryStream(directory.resolve(".")));
        } catch (NoSuchFileException e) {
            return;
        }
        try (entries) {
            for (Path entry : entries) {
                ReadTimeout.progress();
                String name = String.valueOf(entry.getFileName());
                // No name of ours is anything else, and such a name may not survive the way back to a path.
                if (isPlain(name)) {
                    visitor.visit(name);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(cause(e.getCause()), e);
        }
    }

    private static boolean isPlain(String name) {
        for (int i = 0; i < name.length(); i++) {
            if (name.charAt(i) <= ' ' || name.charAt(i) >= 0x7f) {
                return false;
            }
        }
        return true;
    }

    /** The attributes of the path itself, never a link's target; null if there is none. */
    public static @Nullable BasicFileAttributes attributes(Path path) throws IOException {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    public static void requireRegular(Path file, LinkOption... options) throws IOException {
        if (!Files.readAttributes(file, BasicFileAttributes.class, options).isRegularFile()) {
            throw new FileSystemException(file.toString(), null, "not a regular file");
        }
    }

    /** Copies the first bytes of a file. */
    public static void copy(FileChannel from, long bytes, FileChannel to) throws IOException {
        for (long done = 0; done < bytes; ) {
            long copied = from.transferTo(done, bytes - done, to);
            if (copied == 0) {
                throw new IOException("the file shrank while it was copied");
            }
            done += copied;
        }
    }

    /** The reason in words and without a path: the JDK gives only the path for the commonest errors. */
    public static String cause(@Nullable Throwable e) {
        if (e instanceof FileSystemException failure && failure.getReason() != null) {
            return failure.getReason();
        }
        if (e instanceof AccessDeniedException) {
            return "Permission denied";
        }
        if (e instanceof NoSuchFileException) {
            return "No such file or directory";
        }
        if (e instanceof NotDirectoryException || e instanceof FileAlreadyExistsException) {
            return "something else is in a directory's place";
        }
        return e != null && e.getMessage() != null ? e.getMessage() : String.valueOf(e);
    }
}
