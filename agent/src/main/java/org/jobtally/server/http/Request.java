package org.jobtally.server.http;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request, decoded.
 *
 * @param parameters the route's {@code {names}}, then the query's fields, then the form body's; the first of a name
 * @param headers under lower-case names
 * @param unixPeer null on TCP
 * @param tcpPeer null on the unix socket
 */
public record Request(
        String method,
        String path,
        Map<String, String> parameters,
        Map<String, String> headers,
        @Nullable Peer unixPeer,
        @Nullable TcpPeer tcpPeer) {

    /** A request from the unix socket, for calling a handler directly. */
    public static Request of(String method, String path, Map<String, String> parameters, Peer peer) {
        return new Request(method, path, parameters, Map.of(), peer, null);
    }

    public Peer peer() {
        if (unixPeer == null) {
            throw HttpFailure.forbidden("this route is served on the unix socket only");
        }
        return unixPeer;
    }

    /** A parameter, or null if it is missing or empty, as a shell script sends an unset variable. */
    public @Nullable String optional(String name) {
        String value = parameters.get(name);
        return value == null || value.isEmpty() ? null : value;
    }

    public String required(String name) {
        String value = optional(name);
        if (value == null) {
            throw HttpFailure.badRequest("the parameter " + name + " is missing");
        }
        return value;
    }

    public @Nullable Long optionalLong(String name) {
        return optional(name) == null ? null : Long.valueOf(requiredLong(name));
    }

    public long requiredLong(String name) {
        try {
            return Long.parseLong(required(name));
        } catch (NumberFormatException e) {
            throw HttpFailure.badRequest("the parameter " + name + " must be a whole number");
        }
    }
}
