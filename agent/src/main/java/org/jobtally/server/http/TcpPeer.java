package org.jobtally.server.http;

import io.netty.channel.Channel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Optional;
import org.jobtally.kernel.proc.TcpSockets;

/** The other end of a TCP connection. Its calls block, and belong to one thread. */
public final class TcpPeer {
    private final Channel channel;
    private final InetSocketAddress client;
    private final InetSocketAddress server;
    private Optional<Long> uid = Optional.empty();

    TcpPeer(Channel channel) {
        this.channel = channel;
        client = (InetSocketAddress) channel.remoteAddress();
        server = (InetSocketAddress) channel.localAddress();
    }

    /** Empty if it is on another host, or has closed its socket. A connection that is kept open costs one search. */
    public Optional<Long> uid() throws IOException {
        if (uid.isEmpty() && channel.isActive()) {
            uid = TcpSockets.owner(client, server);
        }
        return uid;
    }

    public boolean isOnThisHost() throws IOException {
        return client.getAddress().isLoopbackAddress()
                || client.getAddress().equals(server.getAddress())
                || NetworkInterface.getByInetAddress(client.getAddress()) != null;
    }
}
