package org.jobtally.model.merge;

import org.jobtally.model.NodeRecord;

/** Takes what a source finds, one item at a time. */
public interface Findings {
    void record(NodeRecord record);

    /** Something that was skipped, such as a damaged or newer record, in one line that names it. */
    void problem(String message);
}
