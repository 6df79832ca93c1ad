package org.jobtally.kernel.cgroup;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Walks the cgroups beneath one, within bounds: a job's owner may be able to nest them without end. */
final class CgroupTree {
    /** Processes past these three bounds are not listed, and are placed by descent alone. */
    static final int MAX_CGROUPS = 2048;

    static final int MAX_DEPTH = 16;
    static final int MAX_PIDS = 65_536;

    /** A directory's own name and its {@code .} entry. Each subdirectory adds one link. */
    private static final int LINKS_OF_A_LEAF = 2;

    private CgroupTree() {}

    /** The directory and those beneath it, nearest first, so that a flood hides only what is deeper. */
    static List<Path> walk(Path top) {
        List<Path> found = new ArrayList<>(List.of(top));
        for (int next = 0; next < found.size() && found.size() < MAX_CGROUPS; next++) {
            Path directory = found.get(next);
            if (directory.getNameCount() - top.getNameCount() < MAX_DEPTH) {
                found.addAll(children(directory, MAX_CGROUPS - found.size()));
            }
        }
        return found;
    }

    static List<Path> children(Path directory, int most) {
        List<Path> children = new ArrayList<>();
        try {
            int links = (Integer) Files.getAttribute(directory, "unix:nlink");
            if (links == LINKS_OF_A_LEAF) {
                return children;
            }
            // Most entries are control files, which have a dot in their names. The link count usually spares a look.
            int wanted = links > LINKS_OF_A_LEAF ? Math.min(most, links - LINKS_OF_A_LEAF) : most;
            addDirectories(directory, false, most, children);
            if (children.size() < wanted) {
                addDirectories(directory, true, most, children);
            }
            return children;
        } catch (IOException | DirectoryIteratorException gone) {
            return children;
        }
    }

    private static void addDirectories(Path parent, boolean dotted, int most, List<Path> found) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent)) {
            for (Path entry : entries) {
                if (found.size() >= most) {
                    return;
                }
                if (String.valueOf(entry.getFileName()).contains(".") == dotted
                        && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                    found.add(entry);
                }
            }
        }
    }

    static int[] pids(List<Path> directories) {
        IntStream.Builder pids = IntStream.builder();
        int left = MAX_PIDS;
        for (Path directory : directories) {
            left -= readPids(directory, left, pids);
        }
        return pids.build().toArray();
    }

    private static int readPids(Path directory, int most, IntConsumer pids) {
        int count = 0;
        try (BufferedReader lines = new BufferedReader(
                new InputStreamReader(
                        Files.newInputStream(directory.resolve("cgroup.procs")), StandardCharsets.ISO_8859_1),
                1024)) {
            for (String line = lines.readLine(); line != null && count < most; line = lines.readLine()) {
                Long pid = new KernelFile(line).number();
                // A process of another pid namespace is listed as 0.
                if (pid != null && pid > 0 && pid <= Integer.MAX_VALUE) {
                    pids.accept(pid.intValue());
                    count++;
                }
            }
            return count;
        } catch (IOException gone) {
            return count;
        }
    }
}
