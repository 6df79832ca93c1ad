package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.GroupPrincipal;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.util.Optional;
import java.util.Set;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;

/** The user who runs this command. */
record Caller(long uid, Set<Long> gids) {

    static Caller self() {
        try {
            ProcessStatus status = ProcFiles.SYSTEM.ownStatus();
            return new Caller(status.effectiveUid(), Set.copyOf(status.gids()));
        } catch (IOException e) {
            throw CommandFailure.failed("cannot tell who you are without /proc: " + e.getMessage());
        }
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
}
