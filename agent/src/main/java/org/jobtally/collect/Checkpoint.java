package org.jobtally.collect;

import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.ledger.Ledger;

/**
 * A running job, as an agent needs it to take the job up again.
 *
 * @param record the job as it stood, its running processes included
 * @param startNanos the start on the monotonic clock, which holds until a reboot and never steps
 * @param ledger its exited processes alone, since the others have yet to exit
 * @param helperCpuNanos the CPU time of the scheduler's exited helpers
 */
public record Checkpoint(NodeRecord record, long startNanos, long nextSeq, long helperCpuNanos, Ledger.Saved ledger) {

    /** The record of a job that ended while no agent listened: its figures stop at this checkpoint. */
    public NodeRecord asEnded(String reason) {
        Lifetime ended = new Lifetime(
                State.ENDED,
                record.outcome(),
                record.exitCode(),
                record.start(),
                record.sampledAt(),
                record.elapsedSeconds());
        return record.withLifetime(ended).withIncompleteReason(reason);
    }
}
