package org.jobtally.server.http;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.PeerCredentials;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jobtally.support.config.ListenAddress;
import org.jspecify.annotations.Nullable;

/** The unix sockets and the TCP port, on one loop of their own: no client can delay the kernel's records. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class HttpServer implements AutoCloseable {
    private static final long CLOSE_MILLIS = 2000;

    private final HttpLimits limits;
    private final EventLoopGroup loop =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("jt-http", true), EpollIoHandler.newFactory());
    private final QueryThreads threads = new QueryThreads();
    private final Connections connections;
    private final List<Channel> listeners = new ArrayList<>();
    private final AtomicLong refused = new AtomicLong();

    private interface Setup {
        void accepted(Channel channel) throws IOException;
    }

    public HttpServer(HttpLimits limits) {
        this.limits = limits;
        connections = new Connections(limits);
        // With nothing scheduled, Netty's loop wakes every second.
        loop.scheduleAtFixedRate(() -> {}, 1, 1, TimeUnit.DAYS);
    }

    /** Serves every user on the socket, and root on {@link SocketFile#ofRoot its twin} too. */
    public void serve(Path socket, List<Route> routes) throws IOException {
        SocketFile.prepare(socket);
        Router router = new Router(routes);
        serveUnix(SocketFile.ofRoot(socket), "rw-------", router);
        serveUnix(socket, "rw-rw-rw-", router);
    }

    /** Serves TCP, with TLS if a context is given, and returns the port. */
    public int serve(InetSocketAddress address, @Nullable Supplier<SslContext> tls, List<Route> routes)
            throws IOException {
        Router router = new Router(routes);
        SocketProtocolFamily family =
                address.getAddress() instanceof Inet4Address ? SocketProtocolFamily.INET : SocketProtocolFamily.INET6;
        Channel listener = bind(() -> new EpollServerSocketChannel(family), address, channel -> {
            Exchange exchange = new Exchange(channel, null, router, threads, limits);
            if (tls != null) {
                channel.pipeline().addLast(tls.get().newHandler(channel.alloc()));
            }
            begin(channel, exchange, connections.admit(channel, exchange));
        });
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Connections turned away at a limit. */
    public long refusedConnections() {
        return refused.get();
    }

    /** The HTTP loop, for a check that it still turns. */
    public ScheduledExecutorService executor() {
        return loop;
    }

    /** Takes no more connections and removes the socket files. Requests under way go on. */
    public void stopListening() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly(CLOSE_MILLIS));
        listeners.clear();
    }

    @Override
    public void close() {
        stopListening();
        loop.shutdownGracefully(0, CLOSE_MILLIS, TimeUnit.MILLISECONDS).awaitUninterruptibly(CLOSE_MILLIS);
    }

    private void serveUnix(Path socket, String mode, Router router) throws IOException {
        bind(EpollServerDomainSocketChannel::new, new DomainSocketAddress(socket.toString()), channel -> {
            PeerCredentials credentials = ((EpollDomainSocketChannel) channel).peerCredentials();
            Peer peer = new Peer(
                    Integer.toUnsignedLong(credentials.uid()),
                    Integer.toUnsignedLong(credentials.gids()[0]),
                    credentials.pid());
            Exchange exchange = new Exchange(channel, peer, router, threads, limits);
            begin(channel, exchange, connections.admit(peer, exchange.released()));
        });
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString(mode));
    }

    private Channel bind(ChannelFactory<? extends ServerChannel> type, SocketAddress address, Setup setup)
            throws IOException {
        ChannelHandler initializer = new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) throws IOException {
                setup.accepted(channel);
            }
        };
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(type)
                .childHandler(initializer)
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            String place = address instanceof InetSocketAddress tcp
                    ? new ListenAddress(tcp.getHostString(), tcp.getPort()).toString()
                    : address.toString();
            String cause = String.valueOf(bound.cause().getMessage()).replaceFirst("^bind.*: ", "");
            throw new IOException("cannot listen on " + place + ": " + cause, bound.cause());
        }
        listeners.add(bound.channel());
        return bound.channel();
    }

    private void begin(Channel channel, Exchange exchange, boolean admitted) {
        HttpDecoderConfig sizes = new HttpDecoderConfig()
                .setMaxInitialLineLength(HttpLimits.MAX_LINE_BYTES)
                .setMaxHeaderSize(HttpLimits.MAX_HEADER_BYTES);
        channel.pipeline()
                .addLast(
                        new HttpServerCodec(sizes),
                        new HttpObjectAggregator(HttpLimits.MAX_BODY_BYTES, true),
                        exchange);
        if (!admitted) {
            refused.incrementAndGet();
            exchange.refuse(HttpFailure.tooMany("too many connections"));
            channel.close();
        }
    }
}
