package org.jobtally.kernel.events;

import java.util.List;

/**
 * Which sockets to open, and how much kernel memory each may hold. The sizes are limits: memory is used only while the
 * agent lags behind.
 */
public record SocketPlan(List<CpuSocket> cpuSockets, int connectorBytes) {
    public record CpuSocket(int cpu, int bufferBytes, boolean tickless) {}

    private static final long MIN_TOTAL_BYTES = 128L << 20;
    private static final long MAX_TOTAL_BYTES = 1L << 30;
    private static final int SHARE_OF_MEMORY = 128;
    /** A virtual machine may list hundreds of CPUs that it will never be given. */
    private static final int ONLINE_WEIGHT = 8;
    /** Some 60,000 threads that end on one CPU in a second. */
    private static final int STORM_BYTES_PER_MICRO = 100;

    public static SocketPlan of(Machine machine) {
        long share = machine.memoryBytes() / SHARE_OF_MEMORY;
        return of(machine, Math.max(MIN_TOTAL_BYTES, Math.min(MAX_TOTAL_BYTES, share)));
    }

    /** Half goes to the connector, since a process's three events take about as much room as its record. */
    static SocketPlan of(Machine machine, long totalBytes) {
        int half = Math.toIntExact(totalBytes / 2);
        int weights =
                machine.possibleCpus().stream().map(cpu -> weight(machine, cpu)).sum();
        return new SocketPlan(
                machine.possibleCpus().stream()
                        .mapToObj(cpu -> new CpuSocket(
                                cpu,
                                half / weights * weight(machine, cpu),
                                machine.ticklessCpus().get(cpu)))
                        .toList(),
                half);
    }

    /** How long an online CPU's socket can go unread in a storm. */
    long holdsMicros() {
        return cpuSockets.stream().mapToLong(CpuSocket::bufferBytes).max().orElse(0) / STORM_BYTES_PER_MICRO;
    }

    public long totalBytes() {
        return connectorBytes
                + cpuSockets.stream().mapToLong(CpuSocket::bufferBytes).sum();
    }

    private static int weight(Machine machine, int cpu) {
        return machine.onlineCpus().get(cpu) ? ONLINE_WEIGHT : 1;
    }
}
