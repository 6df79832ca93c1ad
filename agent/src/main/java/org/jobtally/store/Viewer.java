package org.jobtally.store;

import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/** Who asks. Root and the admin group see every job, and all others their own. */
public record Viewer(long uid, boolean seesAll) {
    /** Root; also any reader of files, whose modes do the checking. */
    public static final Viewer ALL = new Viewer(0, true);

    /** A job whose owner is unknown is for admins alone. */
    public boolean sees(@Nullable Long ownerUid) {
        return seesAll || (ownerUid != null && ownerUid == uid);
    }

    public boolean sees(NodeRecord record) {
        return sees(record.uid());
    }
}
