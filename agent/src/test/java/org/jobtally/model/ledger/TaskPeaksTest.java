package org.jobtally.model.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.jobtally.model.ProcessFigures;
import org.junit.jupiter.api.Test;

class TaskPeaksTest {
    private final Ledger ledger = new Ledger(Set.of());

    private static void add(Ledger ledger, String step, int task, long bytes) {
        ProcessFigures process = new ProcessFigures();
        process.step = step;
        process.task = task;
        process.peakRssBytes = bytes;
        ledger.add(process, 0);
    }

    @Test
    void aTaskHasItsOwnProcessesAndThoseOfNoKnownTask() {
        add(ledger, "0", 0, 300);
        add(ledger, "0", 7, 200);
        add(ledger, "0", 7, 200);
        assertThat(ledger.taskPeakBytes("0")).isEqualTo(400);
        add(ledger, "0", -1, 50);
        assertThat(ledger.copy().taskPeakBytes("0")).isEqualTo(450);
        assertThat(ledger.taskPeakBytes("1")).isNull();
    }

    @Test
    void pastItsBoundItErrsHigh() {
        for (int step = 0; step < 100; step++) {
            add(ledger, Integer.toString(step), 1000, 100);
        }
        add(ledger, "0", 1, 30);
        assertThat(ledger.taskPeakBytes("0")).isEqualTo(130);
        assertThat(ledger.taskPeakBytes("1")).isEqualTo(100);
    }

    @Test
    void afterARestartItIsUnknown() {
        add(ledger, "0", 0, 300);
        Ledger restored = Ledger.restore(ledger.save(), Set.of());
        add(restored, "0", 1, 10);
        assertThat(restored.copy().taskPeakBytes("0")).isNull();
    }
}
