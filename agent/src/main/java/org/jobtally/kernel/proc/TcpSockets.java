package org.jobtally.kernel.proc;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The owners of this node's TCP sockets. The tables in {@code /proc/net} need no kernel module, but to read one walks
 * the kernel's whole hash table, so sock_diag is asked first.
 */
public final class TcpSockets {
    private static final Path IPV4 = Path.of("/proc/net/tcp");
    private static final Path IPV6 = Path.of("/proc/net/tcp6");
    private static final String MAPPED_PREFIX = words(HexFormat.of().parseHex("00000000000000000000ffff"));
    private static final int UID_FIELD = 7;
    private static final int INODE_FIELD = 9;

    /** Null once it has missed a socket: for a module that it lacks, the kernel starts modprobe at each question. */
    private static @Nullable SocketDiagnostics diagnostics = new SocketDiagnostics();

    private TcpSockets() {}

    /** The uid that opened the socket from {@code local} to {@code remote}, if a process still holds it. */
    public static synchronized Optional<Long> owner(InetSocketAddress local, InetSocketAddress remote)
            throws IOException {
        if (diagnostics == null || !local.getAddress().isLoopbackAddress()) {
            return fromTables(local, remote);
        }
        Optional<Long> uid = diagnostics.owner(local, remote);
        if (uid.isEmpty()) {
            uid = fromTables(local, remote);
            diagnostics = uid.isPresent() ? null : diagnostics;
        }
        return uid;
    }

    static Optional<Long> fromTables(InetSocketAddress local, InetSocketAddress remote) throws IOException {
        String from = text(local);
        String to = text(remote);
        if (local.getAddress().getAddress().length > Integer.BYTES) {
            return owner(IPV6, from, to);
        }
        Optional<Long> uid = owner(IPV4, from, to);
        return uid.isPresent() || !Files.exists(IPV6) ? uid : owner(IPV6, MAPPED_PREFIX + from, MAPPED_PREFIX + to);
    }

    /** A closed socket lingers in the table with inode 0, and with root's uid whoever opened it. */
    private static Optional<Long> owner(Path table, String from, String to) throws IOException {
        String addresses = ": " + from + " " + to + " ";
        try (Stream<String> lines = Files.lines(table)) {
            return lines.filter(line -> line.contains(addresses))
                    .map(line -> line.strip().split(" +", -1))
                    .filter(fields -> !fields[INODE_FIELD].equals("0"))
                    .map(fields -> Long.valueOf(fields[UID_FIELD]))
                    .findFirst();
        }
    }

    private static String text(InetSocketAddress address) {
        return words(address.getAddress().getAddress()) + ":"
                + HexFormat.of().withUpperCase().toHexDigits((short) address.getPort());
    }

    /** The kernel prints an address as 32-bit numbers in the CPU's byte order. */
    private static String words(byte[] address) {
        StringBuilder text = new StringBuilder();
        for (ByteBuffer bytes = ByteBuffer.wrap(address).order(ByteOrder.nativeOrder()); bytes.hasRemaining(); ) {
            text.append(HexFormat.of().withUpperCase().toHexDigits(bytes.getInt()));
        }
        return text.toString();
    }
}
