package org.jobtally.server.http;

import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decodes a request and hands it to the route that it names. */
final class Router {
    private static final int MAX_PARAMETERS = 256;

    private final List<Route> routes;

    Router(List<Route> routes) {
        this.routes = List.copyOf(routes);
    }

    /** Throws {@link HttpFailure} for a request that no route takes. */
    CompletableFuture<Response> dispatch(FullHttpRequest http, @Nullable Peer peer, @Nullable TcpPeer tcpPeer) {
        QueryStringDecoder target = decoder(http.uri(), true);
        List<String> segments = segments(target.rawPath());
        boolean pathKnown = false;
        for (Route route : routes) {
            Map<String, String> parameters = match(route.path(), segments);
            pathKnown |= parameters != null;
            if (parameters == null || !route.method().equals(http.method().name())) {
                continue;
            }
            if (route.rootOnly() && (peer == null || !peer.isRoot())) {
                throw HttpFailure.forbidden("only root may call " + route.path());
            }
            addFields(target, parameters);
            addFields(decoder(http.content().toString(StandardCharsets.UTF_8), false), parameters);
            Map<String, String> headers = new HashMap<>();
            http.headers().forEach(h -> headers.putIfAbsent(h.getKey().toLowerCase(Locale.ROOT), h.getValue()));
            return route.handler()
                    .handle(new Request(route.method(), target.rawPath(), parameters, headers, peer, tcpPeer));
        }
        throw pathKnown
                ? new HttpFailure(405, "this route takes another method")
                : HttpFailure.notFound("no such route");
    }

    private static @Nullable Map<String, String> match(String pattern, List<String> segments) {
        String[] wanted = pattern.split("/", -1);
        if (wanted.length != segments.size()) {
            return null;
        }
        Map<String, String> parameters = new LinkedHashMap<>();
        for (int i = 0; i < wanted.length; i++) {
            if (wanted[i].startsWith("{")) {
                parameters.put(wanted[i].substring(1, wanted[i].length() - 1), segments.get(i));
            } else if (!wanted[i].equals(segments.get(i))) {
                return null;
            }
        }
        return parameters;
    }

    /** In a path a plus is itself, as in the job id {@code 200+1}. */
    private static List<String> segments(String rawPath) {
        try {
            return Stream.of(rawPath.split("/", -1))
                    .map(segment -> QueryStringDecoder.decodeComponent(segment.replace("+", "%2B")))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw HttpFailure.badRequest("the path has a bad % escape");
        }
    }

    private static QueryStringDecoder decoder(String text, boolean hasPath) {
        return new QueryStringDecoder(text, StandardCharsets.UTF_8, hasPath, MAX_PARAMETERS, true);
    }

    private static void addFields(QueryStringDecoder fields, Map<String, String> parameters) {
        try {
            fields.parameters().forEach((name, values) -> parameters.putIfAbsent(name, values.get(0)));
        } catch (IllegalArgumentException e) {
            throw HttpFailure.badRequest("a parameter has a bad % escape");
        }
    }
}
