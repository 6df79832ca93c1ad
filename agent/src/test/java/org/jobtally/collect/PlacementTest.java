package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.collect.FakeNode.MS;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.collect.FakeNode.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.collect.placement.UnclaimedStep;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.support.CpuList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlacementTest {
    @TempDir
    Path proc;

    @Test
    void twoJobsOfOneUserOnOneCpuKeepTheirOwnOrphans() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob first = node.job("1");
        TrackedJob second = node.job("2");
        first.member(100, "batch", 0);
        second.member(200, "batch", 0);
        node.fork(100, 101);
        node.fork(101, 102);
        node.child(200, 201, "other-job");
        node.child(300, 301, "outsider");
        node.exit(process(101, 100, "parent", MS));
        node.kernel.settle();
        node.pass(10 * SECOND);
        node.exit(process(102, 1, "orphan", 10 * SECOND));

        assertThat(node.end(first).commands())
                .extracting(CommandUse::command)
                .containsExactlyInAnyOrder("parent", "orphan");
        assertThat(node.end(second).commands()).extracting(CommandUse::command).containsExactly("other-job");
        assertThat(node.rows).extracting(ProcessRow::step).containsOnly("batch");
    }

    @Test
    void aJobDiscoveredLateGetsTheProcessesThatAlreadyEnded() {
        FakeNode node = new FakeNode(proc, 17, true);
        node.fork(50, 100);
        node.fork(100, 101);
        node.child(101, 102, "early");
        node.exit(process(101, 100, "early", MS));
        node.child(50, 60, "sibling");
        node.kernel.settle();
        node.pass(SECOND);

        TrackedJob job = node.job("1");
        job.member(100, "batch", 0);
        node.exit(process(100, 50, "bash", SECOND));

        assertThat(node.end(job).processes()).isEqualTo(3);
        assertThat(node.rows).extracting(ProcessRow::pid).containsExactlyInAnyOrder(100, 101, 102);
    }

    @Test
    void aStepThatEndedBeforeItsJobWasFoundIsClaimedByItsDaemonDespiteAStorm() {
        FakeNode node = new FakeNode(proc, 17, true);
        node.fork(50, 99);
        node.fork(99, 100);
        node.exit(asRoot(process(99, 50, "slurmd", MS)));
        node.fork(100, 101);
        node.child(101, 102, "work");
        FakeThread script = process(101, 100, "slurm_script", MS);
        script.waitStatus = 3 << 8;
        node.exit(script);
        node.now += MS;
        node.fork(100, 103);
        node.now += MS;
        FakeThread epilog = process(103, 100, "site-epilog", MS);
        epilog.waitStatus = 9;
        node.exit(epilog);
        node.exit(asRoot(process(100, 1, "slurmstepd", 3 * MS)));
        for (int pid = 1000; pid < 11_000; pid++) {
            node.child(300, pid, "storm");
        }
        node.kernel.settle();
        node.pass(10 * SECOND);
        assertThat(node.collector.unclaimedSteps()).containsExactly(new UnclaimedStep(100, 50, SECOND, 1000));

        TrackedJob job = node.job("1");
        job.stepDaemon(100, "batch");
        NodeRecord record = node.end(job);
        assertThat(record.exitCode()).isEqualTo(3);
        assertThat(record.complete()).isTrue();
        assertThat(node.rows).extracting(ProcessRow::pid).containsExactlyInAnyOrder(101, 102, 103);
        assertThat(node.rows).extracting(ProcessRow::step).containsOnly("batch");
        assertThat(node.collector.unclaimedSteps()).isEmpty();
    }

    @Test
    void eventsWaitOnlyUntilAJobOpens() throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        List<String> calls = new ArrayList<>();
        assertThat(node.collector.canWait(() -> calls.add("hurry"))).isTrue();
        TrackedJob job = node.job("1");
        assertThat(calls).containsExactly("hurry");
        assertThat(node.collector.canWait(() -> {})).isFalse();
        node.end(job);
        assertThat(node.collector.canWait(() -> {})).isTrue();
    }

    @Test
    void aLiveStepDaemonBringsWhatEndedUnderItLongBefore() throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        node.show(100, "slurmstepd", "/usr/sbin/slurmstepd");
        node.child(100, 101, "slurm_script");
        node.kernel.settle();
        node.pass(10 * SECOND);

        TrackedJob job = node.job("1");
        job.stepDaemon(100, "batch");
        node.exit(asRoot(process(100, 1, "slurmstepd", 10 * SECOND)));
        assertThat(node.end(job).exitCode()).isZero();
        assertThat(node.rows).extracting(ProcessRow::pid).containsExactly(101);
    }

    private static FakeThread asRoot(FakeThread thread) {
        thread.uid = 0;
        return thread;
    }

    @Test
    void anAdoptedSessionLeavesItsOldChildrenOutside() {
        FakeNode node = new FakeNode(proc, 17, true);
        node.fork(100, 101);
        node.pass(5 * SECOND);
        TrackedJob job = node.job("1");
        job.member(100, "extern", null);
        node.child(100, 102, "new");
        node.exit(process(101, 100, "old", 5 * SECOND));

        assertThat(node.end(job).commands()).extracting(CommandUse::command).containsExactly("new");
    }

    @Test
    void aRecordThatOvertakesItsForkEventIsOneProcess() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        job.member(100, null, null);
        long forked = node.now;
        node.now += MS;
        FakeThread orphan = process(101, 1, "quick", MS);
        node.kernel.record(0, orphan);
        node.collector.batchEnd(true);
        node.kernel.fork(100, 101, forked);
        node.kernel.exitEvent(orphan, node.now);

        NodeRecord record = node.end(job);
        assertThat(record.processes()).isEqualTo(1);
        assertThat(record.complete()).isTrue();
    }

    @Test
    void timersThatRunBeforeTheNextBatchDoNotPartARecordFromItsForkEvent() {
        FakeNode node = new FakeNode(proc, 13, true);
        TrackedJob job = node.job("1");
        job.member(100, null, null);
        long forked = node.now;
        node.now += MS;
        FakeThread quick = process(101, 100, "quick", MS);
        node.kernel.record(0, quick);
        node.collector.batchEnd(true);
        node.pass(200 * MS);
        node.kernel.fork(100, 101, forked);
        node.kernel.exitEvent(quick, forked + MS);

        NodeRecord record = node.end(job);
        assertThat(record.processes()).isEqualTo(1);
        assertThat(record.lostRecords()).isZero();
    }

    @Test
    void aFullTableMarksOnlyTheJobsOfThatTime() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob during = node.job("1");
        for (int pid = 1000; pid < 201_000; pid++) {
            node.collector.fork(300, pid, pid, node.now);
        }
        node.kernel.record(0, process(7, 300, "unfollowed", MS));
        assertThat(node.end(during).complete()).isFalse();

        TrackedJob later = node.job("2");
        node.collector.recordsLost(1, 5);

        assertThat(node.end(later).incompleteReasons()).isEmpty();
    }

    @Test
    void pidsThatWrapWithinABacklogStayWithTheirJobs() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob first = node.job("1");
        TrackedJob second = node.job("2");
        first.member(100, null, null);
        second.member(200, null, null);
        List<FakeThread> lives = List.of(process(7, 100, "a", MS), process(7, 300, "b", MS), process(7, 200, "c", MS));
        for (FakeThread life : lives) {
            node.fork(life.ppid, 7);
            node.now += MS;
            node.kernel.exitEvent(life, node.now);
            node.now += MS;
        }
        node.kernel.record(0, lives.get(2));
        node.kernel.record(1, lives.get(0));
        node.kernel.record(1, lives.get(1));

        assertThat(node.end(first).commands()).extracting(CommandUse::command).containsExactly("a");
        assertThat(node.end(second).commands()).extracting(CommandUse::command).containsExactly("c");
    }

    @Test
    void withoutForkEventsParentIdsPlaceAChainAndTheCpusetAnOrphan() {
        FakeNode node = new FakeNode(proc, 17, false);
        TrackedJob job = node.job("1");
        job.member(100, null, null);
        node.pass(SECOND);
        node.exit(process(102, 101, "grandchild", MS));
        node.kernel.settle();
        node.exit(process(101, 100, "child", MS));
        node.exit(process(103, 1, "orphan", MS));
        node.exit(process(301, 300, "outsider", MS));
        node.kernel.record(1, process(104, 1, "other-cpu", MS));

        NodeRecord record = node.end(job);
        assertThat(record.commands())
                .extracting(CommandUse::command)
                .containsExactlyInAnyOrder("grandchild", "child", "orphan");
        assertThat(record.complete()).isTrue();
    }

    @Test
    void anOrphanThatTwoJobsCouldOwnIsCountedAndNotGuessed() {
        FakeNode node = new FakeNode(proc, 17, false);
        List<TrackedJob> jobs = List.of(node.job("1"), node.job("2"));
        node.pass(SECOND);
        node.exit(process(103, 1, "orphan", MS));
        node.kernel.settle();
        node.pass(5 * SECOND);

        assertThat(node.collector.counters().ambiguous()).isEqualTo(1);
        for (TrackedJob job : jobs) {
            NodeRecord record = node.end(job);
            assertThat(record.processes()).isZero();
            assertThat(record.ambiguousRecords()).isEqualTo(1);
            assertThat(record.complete()).isFalse();
        }
    }

    @Test
    void theChildrenOfALiveDaemonWhoseThreadEndedAreNoOrphans() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        FakeThread thread = process(301, 1, "slurmd", MS);
        thread.tgid = 300;
        thread.lastOfGroup = false;
        node.exit(thread);
        node.child(300, 302, "elsewhere");

        assertThat(node.end(job).processes()).isZero();
    }

    @Test
    void whatAnOrphanOlderThanTheJobForksIsNotTheJobs() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        node.child(300, 301, "cron-task");
        node.exit(process(300, 1, "old-session", 100 * SECOND));

        assertThat(node.end(job).processes()).isZero();
    }

    @Test
    void anOverrunMarksOnlyTheJobsOnThatCpu() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob hit = node.job("1");
        TrackedJob spared = node.job("2");
        spared.facts().cpuset = CpuList.parse("1");
        node.collector.recordsLost(0, 12);

        NodeRecord record = node.end(hit);
        assertThat(record.lostRecords()).isEqualTo(12);
        assertThat(record.complete()).isFalse();
        assertThat(node.end(spared).complete()).isTrue();
        assertThat(node.collector.counters().lost()).isEqualTo(12);
    }

    @Test
    void aRecordThatTheKernelDroppedSilentlyIsCountedByItsExitEvent() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        job.member(100, null, null);
        node.fork(100, 101);
        node.kernel.exitEvent(process(101, 100, "lost", MS), node.now);

        assertThat(node.end(job).lostRecords()).isEqualTo(1);
    }

    @Test
    void theSchedulersHelpersAreNoCommandsButCannotHideWork() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        job.member(100, "batch", null);
        node.child(100, 101, "slurmstepd");
        node.fork(100, 102);
        job.hookProcess(102);
        node.child(102, 103, "curl");
        node.fork(102, 104);
        FakeThread hidden = process(104, 102, "slurmstepd", MS);
        hidden.peakRssKib = 1 << 20;
        node.exit(hidden);
        node.exit(process(102, 100, "task-epilog", MS));
        node.child(100, 105, "work");
        FakeThread daemon = process(100, 1, "slurmstepd", SECOND);
        daemon.uid = 0;
        node.exit(daemon);

        assertThat(node.end(job).processes()).isEqualTo(2);
        assertThat(node.rows).extracting(ProcessRow::pid).containsExactlyInAnyOrder(104, 105);
    }

    @Test
    void taskHooksThatNeverReachTheAgentAreNoCommands() throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob job = node.job("1");
        job.member(100, "batch", 0);
        // This one began before the agent listened.
        node.exit(process(102, 101, "curl", MS));
        node.exit(process(101, 100, "task-prolog", MS));
        node.child(100, 103, "work");

        // This one outlives its curl, and is slow to be read.
        List<Runnable> reads = new ArrayList<>();
        node.kernel.settle();
        node.pass(SECOND);
        node.readers = reads::add;
        node.fork(100, 104);
        node.show(104, "task-epilog", "/usr/bin/dash", "/bin/sh", "/etc/jobtally/slurm/task-epilog");
        node.kernel.exec(104, node.now);
        node.child(104, 105, "curl");
        node.kernel.settle();
        node.pass(SECOND);
        node.readers = Runnable::run;
        reads.forEach(Runnable::run);
        node.pass(SECOND);
        node.exit(process(104, 100, "task-epilog", SECOND));

        assertThat(node.end(job).commands()).extracting(CommandUse::command).containsExactly("work");
    }

    @Test
    void aRunWithinAJobCountsInBoth() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob outer = node.job("1");
        outer.member(100, "batch", 0);
        node.fork(100, 101);
        TrackedJob inner = node.collector.openWithin(outer, new JobFacts(JobDetails.RUN, "c", "n1", "run"));
        inner.member(101, null, null);
        outer.member(101, "batch", 0);
        node.child(101, 102, "inside");
        node.child(100, 103, "beside");
        node.exit(process(101, 100, "inside", MS));

        assertThat(node.end(inner).processes()).isEqualTo(2);
        assertThat(node.end(outer).processes()).isEqualTo(3);
        assertThat(node.rows).extracting(ProcessRow::step).containsOnly("batch");
    }

    @Test
    void nothingIsKeptOfAStormOutsideJobs() {
        FakeNode node = new FakeNode(proc, 17, true);
        for (int pid = 1000; pid < 21_000; pid++) {
            node.child(300, pid, "storm");
            node.collector.batchEnd(true);
        }
        node.kernel.settle();
        node.pass(5 * SECOND);

        assertThat(node.collector.counters().followed()).isLessThanOrEqualTo(1);
        assertThat(node.collector.attributor.holdsAny()).isFalse();
    }
}
