package org.jobtally.kernel.proc;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import org.jobtally.netlink.DatagramBatch;
import org.jobtally.netlink.Message;
import org.jobtally.netlink.NetlinkSocket;

/**
 * Asks sock_diag(7) for one TCP socket. Not thread-safe.
 *
 * <pre>
 * request | u8 family | u8 protocol | u16 | u32 states | id |
 * reply   | u8 family | u8 state | u16 | id | 3 u32 | u32 uid | u32 inode |
 * id      | be16 port | be16 remote port | 16 address | 16 remote address | u32 interface | u64 cookie |
 * </pre>
 */
final class SocketDiagnostics {
    private static final int NETLINK_SOCK_DIAG = 4;
    private static final int SOCK_DIAG_BY_FAMILY = 20;
    private static final byte AF_INET = 2;
    private static final byte AF_INET6 = 10;
    private static final byte IPPROTO_TCP = 6;
    private static final int ALL_STATES = -1;
    private static final long NO_COOKIE = -1;
    private static final int ADDRESS_BYTES = 16;
    private static final int REQUEST_BYTES = 56;
    private static final int REQUEST_PORTS = Message.HEADER_BYTES + 8;
    private static final int REPLY_PORTS = Message.HEADER_BYTES + 4;
    private static final int REPLY_UID = Message.HEADER_BYTES + 64;
    private static final int REPLY_INODE = Message.HEADER_BYTES + 68;
    private static final int BUFFER_BYTES = 16 << 10;

    private final DatagramBatch reply = new DatagramBatch(1);

    /** Empty also if the kernel lacks the module, or the socket is bound to a device. */
    Optional<Long> owner(InetSocketAddress local, InetSocketAddress remote) {
        byte[] address = local.getAddress().getAddress();
        ByteBuffer request = Message.request(SOCK_DIAG_BY_FAMILY, REQUEST_BYTES)
                .put(address.length == ADDRESS_BYTES ? AF_INET6 : AF_INET)
                .put(IPPROTO_TCP)
                .putShort((short) 0)
                .putInt(ALL_STATES)
                .put((byte) (local.getPort() >> Byte.SIZE))
                .put((byte) local.getPort())
                .put((byte) (remote.getPort() >> Byte.SIZE))
                .put((byte) remote.getPort())
                .put(Arrays.copyOf(address, ADDRESS_BYTES))
                .put(Arrays.copyOf(remote.getAddress().getAddress(), ADDRESS_BYTES))
                .putInt(0)
                .putLong(NO_COOKIE);
        // A socket for each question, so that no answer can be taken for that of a later one.
        try (NetlinkSocket socket = NetlinkSocket.open(NETLINK_SOCK_DIAG, 0, BUFFER_BYTES)) {
            socket.send(Message.toBytes(request));
            if (socket.receive(reply) == 0 || reply.length(0) < REPLY_INODE + Integer.BYTES) {
                return Optional.empty();
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        ByteBuffer bytes = reply.bytes();
        // Where there is no such connection, the kernel answers with a listener on the port, which has no remote one.
        boolean held = Message.type(bytes, 0) == SOCK_DIAG_BY_FAMILY
                && bytes.getInt(REPLY_PORTS) == request.getInt(REQUEST_PORTS)
                && bytes.getInt(REPLY_INODE) != 0;
        return held ? Optional.of(Integer.toUnsignedLong(bytes.getInt(REPLY_UID))) : Optional.empty();
    }
}
