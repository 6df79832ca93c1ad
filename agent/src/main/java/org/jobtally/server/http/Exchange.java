package org.jobtally.server.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jobtally.support.Log;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** One connection: a request at a time, each within its deadline. Its state belongs to the HTTP loop. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel, which is all that could be done.
final class Exchange extends SimpleChannelInboundHandler<FullHttpRequest> {
    /** Netty copies what it sends, so a large answer goes in slices, each as the client takes the last. */
    private static final int SLICE_BYTES = 64 << 10;

    private final Channel channel;
    private final @Nullable Peer peer;
    private final @Nullable TcpPeer tcpPeer;
    private final Router router;
    private final QueryThreads threads;
    private final HttpLimits limits;
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private CompletableFuture<?> handling = CompletableFuture.completedFuture(null);
    private @Nullable Future<?> deadline;
    private boolean answering;

    Exchange(Channel channel, @Nullable Peer peer, Router router, QueryThreads threads, HttpLimits limits) {
        this.channel = channel;
        this.peer = peer;
        tcpPeer = peer == null ? new TcpPeer(channel) : null;
        this.router = router;
        this.threads = threads;
        this.limits = limits;
    }

    boolean isAnswering() {
        return answering;
    }

    /** Completes when the connection has closed and its handler is done, so that hanging up frees no room for more work. */
    CompletableFuture<Void> released() {
        return released;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        after(limits.request(), () -> refuse(new HttpFailure(408, "the request did not arrive in time")));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        cancelDeadline();
        handling.whenCompleteAsync((response, failure) -> released.complete(null), channel.eventLoop());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        channel.close();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        if (answering) {
            // Requests sent ahead of their answers would queue without bound.
            channel.close();
            return;
        }
        if (request.decoderResult().isFailure()) {
            refuse(undecodable(request.decoderResult().cause()));
            return;
        }
        answering = true;
        cancelDeadline();
        // Only a scraper gains from a kept connection, which spares it a TLS handshake.
        boolean keepOpen = peer == null && HttpUtil.isKeepAlive(request);
        CompletableFuture<Response> answer;
        try {
            answer = router.dispatch(request, peer, tcpPeer);
        } catch (RuntimeException e) {
            answer = CompletableFuture.failedFuture(e);
        }
        handling = answer;
        answer.whenCompleteAsync(
                (response, failure) -> send(failure == null ? response : failed(failure), keepOpen),
                channel.eventLoop());
    }

    void refuse(HttpFailure failure) {
        answering = true;
        send(failed(failure), false);
    }

    private void send(Response response, boolean keepOpen) {
        if (response instanceof Response.Whole whole) {
            boolean keep = keepOpen && whole.status() == 200;
            HttpResponse head = head(whole.status(), whole.contentType(), keep);
            HttpUtil.setContentLength(head, whole.bytes().length);
            after(limits.answer(), channel::close);
            channel.write(head);
            sendSlice(whole.bytes(), 0, keep);
        } else if (response instanceof Response.Streamed streamed && !threads.offer(peer, () -> stream(streamed))) {
            refuse(HttpFailure.tooMany("too many queries are waiting; try again"));
        }
    }

    private void sendSlice(byte[] bytes, int offset, boolean keepOpen) {
        int length = Math.min(SLICE_BYTES, bytes.length - offset);
        boolean last = offset + length == bytes.length;
        var slice = Unpooled.wrappedBuffer(bytes, offset, length);
        channel.writeAndFlush(last ? new DefaultLastHttpContent(slice) : new DefaultHttpContent(slice))
                .addListener(written -> {
                    if (!written.isSuccess() || (last && !keepOpen)) {
                        channel.close();
                    } else if (last) {
                        answering = false;
                        after(limits.idle(), channel::close);
                    } else {
                        sendSlice(bytes, offset + length, keepOpen);
                    }
                });
    }

    /** Runs on a query thread. */
    private void stream(Response.Streamed response) {
        if (!channel.isActive()) {
            return;
        }
        ChunkedBody out = new ChunkedBody(channel, head(200, response.contentType(), false), limits.stall());
        try {
            response.body().writeTo(out);
            out.finish();
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            if (!out.hasBegun()) {
                channel.eventLoop().execute(() -> send(failed(e), false));
                return;
            }
            // The missing last chunk tells the client that the answer is not whole.
            if (channel.isActive()) {
                Log.warn("an answer on the socket was cut short: " + e);
            }
        }
        channel.close();
    }

    private static HttpResponse head(int status, String contentType, boolean keepOpen) {
        HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status));
        head.headers().set(HttpHeaderNames.CONTENT_TYPE, contentType);
        if (status == 401) {
            head.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        }
        HttpUtil.setKeepAlive(head, keepOpen);
        return head;
    }

    private static HttpFailure undecodable(Throwable cause) {
        if (cause instanceof TooLongHttpLineException) {
            return new HttpFailure(414, "the request's first line is too long");
        }
        return cause instanceof TooLongHttpHeaderException
                ? new HttpFailure(431, "the request's headers are too large")
                : HttpFailure.badRequest("not an HTTP request");
    }

    private static Response failed(Throwable failure) {
        Throwable cause = failure.getCause();
        if (cause != null
                && (failure instanceof CompletionException
                        || failure instanceof ExecutionException
                        || failure instanceof UncheckedIOException)) {
            return failed(cause);
        }
        if (failure instanceof HttpFailure known) {
            return line(known.status(), known.getMessage());
        }
        if (failure instanceof TimeoutException) {
            return line(503, "the agent could not answer in time");
        }
        if (failure instanceof IOException || failure instanceof RejectedExecutionException) {
            return line(503, failure.getMessage());
        }
        Log.error("a request failed", failure);
        return line(500, "the agent failed; its log has the cause");
    }

    private static Response line(int status, @Nullable String message) {
        return Response.text(status, SafeText.forTerminal(String.valueOf(message)) + "\n");
    }

    private void after(Duration wait, Runnable action) {
        cancelDeadline();
        if (channel.isOpen()) {
            deadline = channel.eventLoop()
                    .schedule(Log.guarded("a request's deadline", action), wait.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void cancelDeadline() {
        if (deadline != null) {
            deadline.cancel(false);
        }
    }
}
