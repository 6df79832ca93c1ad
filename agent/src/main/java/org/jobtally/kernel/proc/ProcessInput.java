package org.jobtally.kernel.proc;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a running process reads. Everything here can hang, so belongs on a {@link JobReader}. */
public final class ProcessInput {
    /** Files behind later descriptors are not seen. */
    private static final int MAX_DESCRIPTORS = 256;

    private static final long LEAST_FILE_BYTES = 1 << 20;
    private static final int MAX_TEXT_BYTES = 1 << 20;
    /** {@code O_WRONLY}, and {@code O_DIRECT} and {@code O_DIRECTORY}, which x86-64 and aarch64 have swapped. */
    private static final long NOT_READ_FROM_CACHE = 0x1 | 0x4000 | 0x10000;

    private static final Pattern IN_MEMORY = Pattern.compile(" - (tmpfs|devtmpfs|ramfs|hugetlbfs|proc|sysfs) ");
    private static final Pattern FILE_MAPPING = Pattern.compile("(?m)^(\\w{1,15})-(\\w{1,15}) \\S+ \\S+ \\S+ [1-9]");

    /** With those of the children that it has reaped. A process that is gone has read nothing. */
    public record Totals(long readCallBytes, long readBytes, long writeBytes) {}

    public record OpenFile(long sizeBytes, long offsetBytes) {}

    private ProcessInput() {}

    public static Totals totals(int pid) {
        String io = text(pid, "io");
        return new Totals(
                ProcFiles.number(io, "rchar", 10),
                ProcFiles.number(io, "read_bytes", 10),
                ProcFiles.number(io, "write_bytes", 10));
    }

    /** The files of a MiB or more that it has open to read through the page cache, by device and inode. */
    public static Map<Object, OpenFile> openFiles(int pid) {
        Map<Object, OpenFile> files = new HashMap<>();
        String mounts = "\n" + text(pid, "mountinfo");
        int left = MAX_DESCRIPTORS;
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
            for (Path descriptor : descriptors) {
                if (left-- == 0) {
                    break;
                }
                String info = text(pid, "fdinfo/" + descriptor.getFileName());
                // Asked first, since a stat makes NFS write out what is pending.
                if ((ProcFiles.number(info, "flags", 8) & NOT_READ_FROM_CACHE) == 0
                        && isOnStorage(mounts, ProcFiles.number(info, "mnt_id", 10))) {
                    add(descriptor, ProcFiles.number(info, "pos", 10), files);
                }
            }
            return files;
        } catch (IOException | DirectoryIteratorException gone) {
            return files;
        }
    }

    /** The length of all its mappings of files. */
    public static long mappedFileBytes(int pid) {
        long bytes = 0;
        for (Matcher range = FILE_MAPPING.matcher(text(pid, "maps")); range.find(); ) {
            bytes += Long.parseLong(range.group(2), 16) - Long.parseLong(range.group(1), 16);
        }
        return bytes;
    }

    /** Pipes, sockets and memfds are on mounts that are not listed. */
    private static boolean isOnStorage(String mounts, long id) {
        int start = mounts.indexOf("\n" + id + " ");
        int end = mounts.indexOf('\n', start + 1);
        return start >= 0
                && end > start
                && !IN_MEMORY.matcher(mounts).region(start, end).find();
    }

    private static void add(Path descriptor, long offsetBytes, Map<Object, OpenFile> files) {
        try {
            BasicFileAttributes file = Files.readAttributes(descriptor, BasicFileAttributes.class);
            if (file.isRegularFile() && file.size() >= LEAST_FILE_BYTES) {
                files.putIfAbsent(file.fileKey(), new OpenFile(file.size(), Math.min(offsetBytes, file.size())));
            }
        } catch (IOException closed) {
            // Or on a file system that refuses root.
        }
    }

    private static String text(int pid, String name) {
        return ProcFiles.read("/proc/" + pid + "/" + name, MAX_TEXT_BYTES);
    }
}
