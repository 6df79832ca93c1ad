package org.jobtally.model;

import java.util.List;
import java.util.stream.Stream;
import org.jobtally.support.Json;

/** What a job's figures lack. */
public record Gaps(List<String> incompleteReasons, long lostRecords, long ambiguousRecords) implements Json.Inline {
    public static final Gaps NONE = new Gaps(List.of(), 0, 0);

    /** The gaps of both, with each reason once. */
    public Gaps plus(Gaps more) {
        return new Gaps(
                Stream.concat(incompleteReasons.stream(), more.incompleteReasons.stream())
                        .distinct()
                        .toList(),
                lostRecords + more.lostRecords,
                ambiguousRecords + more.ambiguousRecords);
    }
}
