package org.jobtally.server.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;

/** A streamed body. It holds one chunk, and blocks its writer until the client has taken the one before. */
final class ChunkedBody extends OutputStream {
    private static final int CHUNK_BYTES = 16 << 10;

    private final Channel channel;
    private final HttpResponse head;
    private final Duration stall;
    private final byte[] chunk = new byte[CHUNK_BYTES];
    private int filled;
    private boolean begun;

    ChunkedBody(Channel channel, HttpResponse head, Duration stall) {
        this.channel = channel;
        this.head = head;
        this.stall = stall;
    }

    boolean hasBegun() {
        return begun;
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, CHUNK_BYTES - filled);
            System.arraycopy(bytes, offset + done, chunk, filled, count);
            filled += count;
            done += count;
            if (filled == CHUNK_BYTES) {
                sendChunk();
            }
        }
    }

    /** Sends what is held, as a sign of life. From then on a failure can only cut the answer short. */
    @Override
    public void flush() throws IOException {
        if (filled > 0) {
            sendChunk();
        }
    }

    void finish() throws IOException {
        sendChunk();
        await(channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT));
    }

    private void sendChunk() throws IOException {
        if (!begun) {
            begun = true;
            HttpUtil.setTransferEncodingChunked(head, true);
            await(channel.writeAndFlush(head));
        }
        if (filled > 0) {
            await(channel.writeAndFlush(new DefaultHttpContent(Unpooled.copiedBuffer(chunk, 0, filled))));
            filled = 0;
        }
    }

    private void await(ChannelFuture write) throws IOException {
        if (!write.awaitUninterruptibly(stall.toMillis()) || !write.isSuccess()) {
            throw new IOException("the client stopped reading");
        }
    }
}
