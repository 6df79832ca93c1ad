package org.jobtally.model.merge;

import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;

/** Takes what a source finds, one item at a time. */
public interface Findings {
    void record(NodeRecord record);

    /** Something that was skipped, such as a damaged or newer record, in one line that names it. */
    void problem(String message);

    static Findings of(Consumer<NodeRecord> records, Consumer<String> problems) {
        return new Findings() {
            @Override
            public void record(NodeRecord record) {
                records.accept(record);
            }

            @Override
            public void problem(String message) {
                problems.accept(message);
            }
        };
    }
}
