package org.jobtally.support.config;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a TCP port. Port 0 lets the kernel choose. */
public record ListenAddress(String host, int port) {
    private static final int MAX_PORT = 65_535;

    /** Reads {@code HOST:PORT}, {@code [::1]:PORT} or {@code :PORT} for every interface; {@code off} is none. */
    static Optional<ListenAddress> parse(String text) {
        if (text.isEmpty() || text.equalsIgnoreCase("off")) {
            return Optional.empty();
        }
        Matcher parts =
                Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w.-]*)):(\\d{1,5})").matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > MAX_PORT) {
            throw new IllegalArgumentException("must be HOST:PORT, such as 127.0.0.1:9877, or off");
        }
        String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
        return Optional.of(new ListenAddress(host.isEmpty() ? "0.0.0.0" : host, Integer.parseInt(parts.group(3))));
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
