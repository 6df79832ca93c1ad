package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.collect.FakeNode.MS;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.collect.FakeNode.process;

import java.io.IOException;
import java.nio.file.Path;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.netlink.fake.FakeThread;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What one job does costs that job alone. */
class IsolationTest {
    private static final int FIRST_PID = 1000;

    @TempDir
    Path proc;

    @Test
    void aJobWithTooManyProcessesLeavesRoomForTheOthers() {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob huge = node.job("1");
        TrackedJob small = node.job("2");
        huge.member(100, null, null);
        small.member(200, null, null);
        int last = FIRST_PID + 250_000;
        for (int pid = FIRST_PID; pid <= last; pid++) {
            node.collector.fork(pid == FIRST_PID ? 100 : pid - 1, pid, pid, node.now);
        }
        node.exit(process(last, last - 1, "unfollowed", MS));
        node.child(200, 201, "work");
        node.child(200, last - 1, "reused-pid");

        NodeRecord record = node.end(small);
        assertThat(record.incompleteReasons()).isEmpty();
        assertThat(record.commands()).extracting(CommandUse::command).containsExactlyInAnyOrder("work", "reused-pid");
        assertThat(node.collector.counters().lost()).isEqualTo(1);
        node.readers = task -> {};
        record = node.end(huge);
        assertThat(record.lostRecords()).isEqualTo(1);
        assertThat(record.incompleteReasons()).anyMatch(reason -> reason.contains("more processes"));
    }

    @Test
    void aJobWithTooManyThreadsLeavesRoomForTheOthersOnAnOldKernel() {
        FakeNode node = new FakeNode(proc, 9, true);
        node.job("1").member(100, null, null);
        TrackedJob small = node.job("2");
        small.member(200, null, null);
        for (int tid = FIRST_PID; tid <= FIRST_PID + 250_000; tid++) {
            node.collector.fork(1, tid, 100, node.now);
        }
        node.fork(200, 201);
        node.kernel.newThread(200, 201, 202, node.now);
        FakeThread thread = process(202, 200, "work", MS);
        thread.tgid = 201;
        node.exit(thread);
        node.exit(process(201, 200, "work", MS));

        NodeRecord record = node.end(small);
        assertThat(node.rows)
                .singleElement()
                .satisfies(row -> assertThat(row.pid()).isEqualTo(201));
        assertThat(record.incompleteReasons()).isEmpty();
    }

    @Test
    void aJobWhoseProcessHangsItsReadersIsStillCheckpointedAndSaysSo() throws IOException {
        FakeNode node = new FakeNode(proc, 17, true);
        TrackedJob stuck = node.job("1");
        node.readers = task -> {};
        node.show(100, "solver", "/usr/bin/solver", "solver");
        stuck.member(100, null, null);
        node.child(100, 101, "done");
        node.kernel.settle();

        NodeRecord record = node.await(stuck.checkpoint()).record();
        assertThat(record.commands()).extracting(CommandUse::command).containsExactly("done");
        assertThat(record.incompleteReasons()).singleElement().asString().contains("could not be read");

        long before = node.now;
        node.await(stuck.snapshot(false));
        assertThat(node.now - before).isLessThan(SECOND / 10);
    }
}
