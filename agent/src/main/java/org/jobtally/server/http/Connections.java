package org.jobtally.server.http;

import io.netty.channel.Channel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Who is connected, and who may be. It belongs to the HTTP loop. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Connections {
    private final HttpLimits limits;
    private final Map<Long, Integer> byUid = new HashMap<>();
    private final Map<Channel, Exchange> tcp = new LinkedHashMap<>();
    private int ofUsers;

    Connections(HttpLimits limits) {
        this.limits = limits;
    }

    /** Users' connections never count against root's. */
    boolean admit(Peer peer, CompletableFuture<Void> released) {
        int held = byUid.getOrDefault(peer.uid(), 0);
        boolean full = peer.isRoot()
                ? held >= limits.userConnections()
                : held >= limits.connectionsPerUser() || ofUsers >= limits.userConnections();
        if (!full) {
            count(peer, 1);
            released.thenRun(() -> count(peer, -1));
        }
        return !full;
    }

    /** TCP names no user, so at the limit the oldest silent connection makes room: holding some locks nobody out. */
    boolean admit(Channel channel, Exchange exchange) {
        if (tcp.size() >= limits.tcpConnections()) {
            Optional<Channel> silent = tcp.entrySet().stream()
                    .filter(open -> !open.getValue().isAnswering())
                    .map(Map.Entry::getKey)
                    .findFirst();
            if (silent.isEmpty()) {
                return false;
            }
            tcp.remove(silent.get());
            silent.get().close();
        }
        tcp.put(channel, exchange);
        channel.closeFuture().addListener(closed -> tcp.remove(channel));
        return true;
    }

    private void count(Peer peer, int change) {
        byUid.merge(peer.uid(), change, (held, more) -> held + more == 0 ? null : Integer.valueOf(held + more));
        ofUsers += peer.isRoot() ? 0 : change;
    }
}
