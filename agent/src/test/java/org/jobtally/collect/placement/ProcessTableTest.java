package org.jobtally.collect.placement;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProcessTableTest {
    @Test
    void onlyEntriesThatWereNeededSinceTheLastTrimAreKept() {
        ProcessTable table = new ProcessTable();
        TrackedProcess idle = table.add(1, 0, null);
        TrackedProcess reused = table.add(2, 0, null);
        table.recycle(idle);
        table.recycle(reused);
        table.trim();
        table.recycle(table.add(3, 0, null));
        table.trim();

        assertThat(table.add(4, 0, null)).isSameAs(reused);
        assertThat(table.add(5, 0, null)).isNotSameAs(idle);
    }
}
