package org.jobtally.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class FairShareTest {
    private static final Peer ROOT = new Peer(0, 0, 1);
    private static final Peer GREEDY = new Peer(1000, 1000, 2);
    private static final Peer MODEST = new Peer(1001, 1001, 3);

    @Test
    void noUsersConnectionsShutOutAnothersOrRoots() {
        Duration any = Duration.ZERO;
        Connections connections = new Connections(new HttpLimits(any, any, any, any, 2, 3, 1));
        CompletableFuture<Void> first = new CompletableFuture<>();
        assertThat(connections.admit(GREEDY, first)).isTrue();
        assertThat(connections.admit(GREEDY, new CompletableFuture<>())).isTrue();
        assertThat(connections.admit(GREEDY, new CompletableFuture<>())).isFalse();
        assertThat(connections.admit(MODEST, new CompletableFuture<>())).isTrue();
        assertThat(connections.admit(MODEST, new CompletableFuture<>()))
                .as("past the total")
                .isFalse();
        assertThat(connections.admit(ROOT, new CompletableFuture<>())).isTrue();
        first.complete(null);
        assertThat(connections.admit(GREEDY, new CompletableFuture<>())).isTrue();
    }

    @Test
    void aClientThatHangsUpHoldsItsPlaceUntilItsWorkIsDone() {
        CompletableFuture<Response> work = new CompletableFuture<>();
        Router router = new Router(List.of(Route.get("/slow", request -> work)));
        EmbeddedChannel channel = new EmbeddedChannel();
        Exchange exchange = new Exchange(channel, GREEDY, router, new QueryThreads(), HttpLimits.DEFAULT);
        channel.pipeline().addLast(exchange);
        channel.writeInbound(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/slow"));
        channel.close().syncUninterruptibly();
        assertThat(exchange.released()).isNotDone();

        work.complete(Response.text("late"));
        channel.runPendingTasks();
        assertThat(exchange.released()).isDone();
    }

    @Test
    void oneUsersHungQueriesDelayNobodyElse() throws Exception {
        QueryThreads threads = new QueryThreads();
        CompletableFuture<Void> release = new CompletableFuture<>();
        int taken = 0;
        CountDownLatch finished = new CountDownLatch(QueryThreads.WAITING_PER_USER);
        while (threads.offer(GREEDY, () -> {
            release.join();
            finished.countDown();
        })) {
            taken++;
        }
        assertThat(taken)
                .isBetween(
                        QueryThreads.WAITING_PER_USER, QueryThreads.WAITING_PER_USER + QueryThreads.RUNNING_PER_USER);

        CountDownLatch others = new CountDownLatch(2);
        assertThat(threads.offer(MODEST, others::countDown) && threads.offer(ROOT, others::countDown))
                .isTrue();
        assertThat(others.await(1, TimeUnit.MINUTES)).isTrue();
        release.complete(null);
        assertThat(finished.await(1, TimeUnit.MINUTES)).isTrue();
    }
}
