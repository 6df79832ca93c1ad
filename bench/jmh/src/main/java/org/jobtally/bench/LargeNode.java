package org.jobtally.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.cli.Main;
import org.jobtally.kernel.events.Machine;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.netlink.DatagramBatch;
import org.jobtally.netlink.TaskstatsSocket;

/** Runs jobtally beside enough further sockets to make 256. They listen on CPU 0 and are never read. */
public final class LargeNode {
    private static final int SOCKETS = 256;
    private static final int BUFFER_BYTES = 64 << 10;

    private LargeNode() {}

    public static void main(String[] args) throws IOException, Refusal {
        DatagramBatch batch = new DatagramBatch(1);
        List<TaskstatsSocket> spare = new ArrayList<>();
        for (int cpu = Machine.read().possibleCpus().cardinality(); cpu < SOCKETS; cpu++) {
            spare.add(TaskstatsSocket.open("0", BUFFER_BYTES, batch, record -> {}));
        }
        try {
            Main.main(args);
        } finally {
            spare.forEach(TaskstatsSocket::close);
        }
    }
}
