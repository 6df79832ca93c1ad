package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.kernel.Libc;
import org.jobtally.store.local.FileAccess;
import org.jspecify.annotations.Nullable;

/**
 * File operations with one user's rights, on the calling thread alone. A server that squashes root accepts them, and a
 * link that the user planted leads nowhere that the user could not go. An operation must start no thread, which would
 * inherit the identity; so it must not log.
 */
final class Impersonation {
    static final long SELF = ownUid();

    /** The owner's group is of no use in the archive, and finding it would mean asking the user directory. */
    private static final long NO_GROUP = 65_534;

    private Impersonation() {}

    static boolean isPossible() {
        return SELF == 0;
    }

    /** As that user; or, for a process that cannot change users, as itself. */
    static FileAccess of(long uid) {
        if (!isPossible() || uid == SELF) {
            return FileAccess.DIRECT;
        }
        return new FileAccess() {
            @Override
            public <T extends @Nullable Object> T call(Operation<T> operation) throws IOException {
                // They stay dropped: root has no need of them on this thread.
                Libc.setThreadGroups();
                long gid = Libc.setfsgid(NO_GROUP);
                try {
                    Libc.setfsuid(uid);
                    return operation.run();
                } finally {
                    Libc.setfsuid(SELF);
                    Libc.setfsgid(gid);
                }
            }
        };
    }

    /** As itself until it is refused, as a squashed root is. That spares most readers the native library's start-up. */
    static FileAccess ifRefused(long uid) {
        return new FileAccess() {
            private boolean refused;

            @Override
            public <T extends @Nullable Object> T call(Operation<T> operation) throws IOException {
                if (!refused) {
                    try {
                        return operation.run();
                    } catch (AccessDeniedException e) {
                        if (!isPossible()) {
                            throw e;
                        }
                        refused = true;
                    }
                }
                return of(uid).call(operation);
            }
        };
    }

    private static long ownUid() {
        try {
            return Integer.toUnsignedLong((Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
        } catch (IOException e) {
            return -1; // Not Linux: a reader, as whoever it is.
        }
    }
}
