package org.jobtally.server.http;

import java.time.Duration;

/**
 * What one client may take of the server.
 *
 * @param request the time from connecting to the end of the request
 * @param answer the time in which a client must take an answer that is not streamed
 * @param stall how long a streamed answer waits for a client that stopped reading
 * @param idle how long a TCP connection is kept between requests
 * @param connectionsPerUser enough for the task hooks of every rank on a large node
 * @param userConnections of all users but root together; root may have as many again
 */
public record HttpLimits(
        Duration request,
        Duration answer,
        Duration stall,
        Duration idle,
        int connectionsPerUser,
        int userConnections,
        int tcpConnections) {

    public static final int MAX_LINE_BYTES = 4 << 10;
    public static final int MAX_HEADER_BYTES = 8 << 10;
    public static final int MAX_BODY_BYTES = 32 << 10;

    public static final HttpLimits DEFAULT = new HttpLimits(
            Duration.ofSeconds(5), Duration.ofSeconds(30), Duration.ofMinutes(5), Duration.ofMinutes(2), 384, 1024, 64);
}
