package org.jobtally.cli.client;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;

/** The body of one HTTP/1.1 reply, sized or chunked. A body that is cut short throws, and never just ends. */
final class ReplyStream extends InputStream {
    private static final int MAX_LINE_BYTES = 4096;
    private static final int MAX_HEADERS = 64;

    private final InputStream in;
    private final int status;
    private boolean moreChunks;
    private boolean inChunk;
    private long remaining;

    ReplyStream(InputStream in) throws IOException {
        this.in = in;
        String first = line();
        if (!first.startsWith("HTTP/1.1 ") || first.length() < 12) {
            throw malformed();
        }
        status = (int) number(first.substring(9, 12), 10);
        int headers = 0;
        for (String header = line(); !header.isEmpty(); header = line()) {
            String lower = header.toLowerCase(Locale.ROOT);
            if (++headers > MAX_HEADERS) {
                throw malformed();
            } else if (lower.startsWith("content-length:")) {
                remaining = number(lower.substring(lower.indexOf(':') + 1), 10);
            } else if (lower.startsWith("transfer-encoding:")) {
                moreChunks = true;
            }
        }
    }

    int status() {
        return status;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (remaining == 0 && moreChunks) {
            if (inChunk && !line().isEmpty()) {
                throw malformed();
            }
            inChunk = true;
            remaining = number(line(), 16);
            moreChunks = remaining > 0;
        }
        if (remaining == 0) {
            return -1;
        }
        int count = in.read(into, offset, (int) Math.min(length, remaining));
        if (count < 0) {
            throw cutShort();
        }
        remaining -= count;
        return count;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c != '\n'; c = in.read()) {
            if (c < 0) {
                throw cutShort();
            }
            if (line.append((char) c).length() > MAX_LINE_BYTES) {
                throw malformed();
            }
        }
        return line.toString().strip();
    }

    private static long number(String digits, int radix) throws IOException {
        try {
            long value = Long.parseLong(digits.strip(), radix);
            if (value < 0) {
                throw malformed();
            }
            return value;
        } catch (NumberFormatException e) {
            throw malformed();
        }
    }

    private static IOException malformed() {
        return new IOException("the answer on the socket is not the agent's HTTP");
    }

    private static IOException cutShort() {
        return new EOFException("the agent's answer was cut short");
    }
}
