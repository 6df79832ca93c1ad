package org.jobtally.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.nio.charset.StandardCharsets;
import java.util.List;

class RouterFuzzTest {
    private static final Router ROUTER = new Router(List.of(
            Route.post("/v1/jobs/{id}", request -> Response.text("user").now()),
            Route.post("/v1/end", request -> Response.text("root").now()).forRootOnly()));

    /** The input is a request's target, a newline and its body. */
    @FuzzTest(maxDuration = "3s")
    void noTargetTakesAUserToRootsRoute(byte[] input) {
        String[] parts = (new String(input, StandardCharsets.ISO_8859_1) + "\n").split("\n", 2);
        FullHttpRequest request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1,
                HttpMethod.POST,
                "/",
                Unpooled.copiedBuffer(parts[1], StandardCharsets.ISO_8859_1));
        try {
            request.setUri(parts[0]);
        } catch (IllegalArgumentException refusedByTheDecoder) {
            return;
        }
        try {
            Response answer =
                    ROUTER.dispatch(request, new Peer(1000, 1000, 1), null).join();
            assertThat(((Response.Whole) answer).bytes())
                    .asString(StandardCharsets.UTF_8)
                    .isEqualTo("user");
        } catch (HttpFailure e) {
            assertThat(e.status()).isIn(400, 403, 404);
        }
    }
}
