package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryKillTest {
    private final MemoryKill kill = new MemoryKill();

    @Test
    void ranksThatFillTheLimitTogether() {
        kill.exited(0, 10, 9, 60);
        assertThat(kill.happenedUnder(100)).isFalse();

        kill.exited(1, 20, 0, 38);
        assertThat(kill.happenedUnder(100)).isTrue();
    }

    @Test
    void whatRanBeforeOrAfterASmallKilledProcessIsNoEvidence() {
        kill.exited(0, 5, 0, 99);
        kill.exited(6, 10, 9, 2);
        kill.exited(11, 20, 15, 99);

        assertThat(kill.happenedUnder(100)).isFalse();
    }
}
