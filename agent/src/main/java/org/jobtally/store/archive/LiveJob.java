package org.jobtally.store.archive;

import java.util.List;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.TaskRow;

/** A running job on one node, as it is published from time to time. */
record LiveJob(int format, NodeRecord record, List<TaskRow> tasks) {
    static final int FORMAT = 1;
}
