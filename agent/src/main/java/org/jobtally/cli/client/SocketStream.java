package org.jobtally.cli.client;

import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import org.jobtally.support.Durations;

/** A unix socket on which no wait outlasts a limit; the JDK's blocking channels have none. */
final class SocketStream extends InputStream {
    private final SocketChannel channel;
    private final Selector selector;
    private final Duration timeout;

    SocketStream(Duration timeout) throws IOException {
        this.timeout = timeout;
        channel = SocketChannel.open(StandardProtocolFamily.UNIX);
        selector = Selector.open();
    }

    void connect(Path socket) throws IOException {
        channel.configureBlocking(false);
        if (!channel.connect(UnixDomainSocketAddress.of(socket))) {
            await(SelectionKey.OP_CONNECT);
            channel.finishConnect();
        }
    }

    void send(byte[] bytes) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(bytes);
        while (rest.hasRemaining()) {
            if (channel.write(rest) == 0) {
                await(SelectionKey.OP_WRITE);
            }
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.wrap(into, offset, length);
        int count = channel.read(buffer);
        while (count == 0 && length > 0) {
            await(SelectionKey.OP_READ);
            count = channel.read(buffer);
        }
        return count;
    }

    @Override
    public void close() throws IOException {
        selector.close();
        channel.close();
    }

    private void await(int operation) throws IOException {
        channel.register(selector, operation);
        if (selector.select(timeout.toMillis()) == 0) {
            throw new SocketTimeoutException(
                    "the agent did not answer within " + Durations.format(timeout.toMillis() / 1e3));
        }
        selector.selectedKeys().clear();
    }
}
