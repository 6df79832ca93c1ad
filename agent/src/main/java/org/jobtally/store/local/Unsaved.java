package org.jobtally.store.local;

import java.util.List;
import org.jobtally.model.NodeRecord;

/** The ended jobs that wait in memory for a slow or failed disk. Any thread may ask. */
interface Unsaved {
    Unsaved NONE = new Unsaved() {
        @Override
        public List<NodeRecord> records() {
            return List.of();
        }

        @Override
        public boolean awaitSaved(NodeRecord record) {
            return true;
        }
    };

    List<NodeRecord> records();

    /** Waits a few seconds at most. False if the job is still in memory then. */
    boolean awaitSaved(NodeRecord record);
}
