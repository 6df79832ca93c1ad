package org.jobtally.server.http;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/** The place of a unix socket. Binding replaces whatever is there, so look first. */
public final class SocketFile {
    /** The kernel's sun_path holds 108 bytes with the NUL, and root's socket adds its suffix. */
    private static final int MAX_PATH_BYTES = 102;

    private static final int TYPE_MASK = 0xf000;
    private static final int TYPE_SOCKET = 0xc000;

    private SocketFile() {}

    /** The second socket, for root alone. Its queue of waiting connections is its own, so no user can fill it. */
    public static Path ofRoot(Path socket) {
        return socket.resolveSibling(socket.getFileName() + ".root");
    }

    /** Makes the directory, and refuses a path that holds a live socket or anything other than a socket. */
    public static void prepare(Path socket) throws IOException {
        if (socket.toString().getBytes(StandardCharsets.UTF_8).length > MAX_PATH_BYTES) {
            throw new IOException(socket + " is too long for a socket; the most is " + MAX_PATH_BYTES + " bytes");
        }
        requireFree(socket);
        requireFree(ofRoot(socket));
        makeDirectory(socket.toAbsolutePath().getParent());
    }

    private static void makeDirectory(@Nullable Path directory) throws IOException {
        if (directory != null && !Files.isDirectory(directory)) {
            makeDirectory(directory.getParent());
            try {
                Files.createDirectory(directory);
            } catch (IOException e) {
                throw new IOException("cannot make the socket's directory " + directory + " (" + e + ")", e);
            }
            // Whatever the umask, every user must reach the socket.
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
    }

    private static void requireFree(Path socket) throws IOException {
        if (!Files.exists(socket, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        if (((int) Files.getAttribute(socket, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_MASK) != TYPE_SOCKET) {
            throw new IOException(socket + " exists and is not a socket");
        }
        if (isLive(socket)) {
            throw new IOException("another agent listens on " + socket);
        }
    }

    private static boolean isLive(Path socket) {
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(UnixDomainSocketAddress.of(socket));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
