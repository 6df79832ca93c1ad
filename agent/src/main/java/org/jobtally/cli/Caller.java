package org.jobtally.cli;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.GroupPrincipal;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The user who runs this command. */
record Caller(long uid, Set<Long> gids) {

    static Caller self() {
        long uid = -1;
        Set<Long> gids = new HashSet<>();
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith("Uid:")) {
                    uid = ids(line).get(1);
                } else if (line.startsWith("Gid:") || line.startsWith("Groups:")) {
                    gids.addAll(ids(line));
                }
            }
        } catch (IOException e) {
            throw CommandFailure.failed("cannot tell who you are without /proc: " + e.getMessage());
        }
        return new Caller(uid, gids);
    }

    /** A group by name or number. */
    boolean isIn(String group) {
        UserPrincipalLookupService directory = FileSystems.getDefault().getUserPrincipalLookupService();
        try {
            GroupPrincipal wanted = directory.lookupPrincipalByGroupName(group);
            for (long gid : gids) {
                if (wanted.equals(directory.lookupPrincipalByGroupName(Long.toString(gid)))) {
                    return true;
                }
            }
            return false;
        } catch (IOException e) {
            return false;
        }
    }

    boolean owns(Path file) {
        return uid == 0 || attribute(file, "unix:uid").equals(Optional.of(uid));
    }

    private static Optional<Long> attribute(Path file, String name) {
        try {
            return Optional.of(Integer.toUnsignedLong((Integer) Files.getAttribute(file, name)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static List<Long> ids(String line) {
        List<Long> ids = new ArrayList<>();
        for (String word :
                line.substring(line.indexOf(':') + 1).replace('\t', ' ').split(" ", -1)) {
            if (!word.isEmpty()) {
                ids.add(Long.valueOf(word));
            }
        }
        return ids;
    }
}
