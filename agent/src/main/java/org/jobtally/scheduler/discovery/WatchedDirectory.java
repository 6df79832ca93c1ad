package org.jobtally.scheduler.discovery;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What a {@link WatchedTree} is to do with one directory. */
interface WatchedDirectory {
    enum Interest {
        NONE(InotifyEvent.DELETE_SELF),
        WRITES(InotifyEvent.MODIFY),
        CHILDREN(InotifyEvent.CREATE | InotifyEvent.DELETE),
        /** The kernel merges equal events in a row, so it is the closings between them that let writes be counted. */
        CHILDREN_AND_WRITES(InotifyEvent.CREATE | InotifyEvent.DELETE | InotifyEvent.MODIFY | InotifyEvent.CLOSE_WRITE);

        private final int mask;

        Interest(int mask) {
            this.mask = mask;
        }

        int mask() {
            return mask;
        }

        boolean inChildren() {
            return (mask & InotifyEvent.CREATE) != 0;
        }
    }

    /** Makes a subdirectory's handler, once its watch is in place. */
    @FunctionalInterface
    interface Child {
        /** {@code isNew}: it was made just now, not found by a listing after events were missed. */
        WatchedDirectory open(Path path, boolean isNew);

        /** It was removed before it could be watched. */
        default void missed() {}
    }

    /** Asked again after each of this directory's events. */
    Interest interest();

    /** How to follow a subdirectory, or null to leave it alone. It must change nothing. */
    default @Nullable Child child(String name) {
        return null;
    }

    /** A subdirectory was left alone. */
    default void skipped(Path path) {}

    /** A file in it was written; null if any may have been. */
    default void written(@Nullable String file) {}

    /** Something other than a directory was made in it, or removed. */
    default void fileChanged(String name, boolean made) {}

    /** Called after its subdirectories' own. */
    default void removed() {}
}
