package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Slurm's paths that name several files by a pattern in their last part. */
public final class Glob {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[]");

    private Glob() {}

    /** The matches by name, without hidden files. A path with no pattern is its own match, existing or not. */
    public static List<Path> expand(Path path) throws IOException {
        String pattern = String.valueOf(path.getFileName());
        Path directory = path.getParent();
        if (directory == null || !WILDCARD.matcher(pattern).find()) {
            return List.of(path);
        }
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        List<Path> matches = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, pattern)) {
            files.forEach(matches::add);
        } catch (PatternSyntaxException e) {
            return List.of(path);
        }
        matches.removeIf(file -> String.valueOf(file.getFileName()).startsWith("."));
        Collections.sort(matches);
        return matches;
    }
}
