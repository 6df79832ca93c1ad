package org.jobtally.cli.run;

import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * An argument, a variable or a file name as the kernel holds it: bytes in no known encoding.
 *
 * @param latin1 one character a byte
 */
public record RawText(String latin1) {
    public static RawText of(String text) {
        return of(text.getBytes(StandardCharsets.UTF_8));
    }

    static RawText of(byte[] bytes) {
        return new RawText(new String(bytes, StandardCharsets.ISO_8859_1));
    }

    /** The entries of a list in which each ends in NUL, as in {@code /proc/PID/cmdline}. */
    static List<RawText> split(byte[] list) {
        String[] entries = of(list).latin1.split("\0", -1);
        return Stream.of(entries).limit(entries.length - 1L).map(RawText::new).toList();
    }

    /** The file of this name. A URI is the one way to give Java a path of any bytes. */
    Path toPath() {
        String absolute = latin1.startsWith("/") ? latin1.substring(1) : "proc/self/cwd/" + latin1;
        return Path.of(
                URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(new RawText(absolute).bytes())));
    }

    byte[] bytes() {
        return latin1.getBytes(StandardCharsets.ISO_8859_1);
    }

    int length() {
        return latin1.length();
    }

    /** For a person to read; bytes that are not UTF-8 are replaced. */
    @Override
    public String toString() {
        return new String(bytes(), StandardCharsets.UTF_8);
    }
}
