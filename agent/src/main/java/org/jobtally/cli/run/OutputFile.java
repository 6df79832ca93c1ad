package org.jobtally.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** An unbuffered stream to a descriptor, since Java opens neither a name of any bytes nor a file as another user. */
final class OutputFile extends OutputStream {
    private static final int STDERR = 2;

    private final int fd;
    private final String name;

    private OutputFile(int fd, String name) {
        this.fd = fd;
        this.name = name;
    }

    static OutputFile create(RawText path, Invoker owner) throws IOException {
        return new OutputFile(owner.create(path), path.toString());
    }

    static OutputFile stderr() {
        return new OutputFile(STDERR, "to stderr");
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            long written = Posix.C.write(fd, Arrays.copyOfRange(bytes, offset + done, offset + length), length - done);
            if (written >= 0) {
                done += (int) written;
            } else if (Posix.errno() != Posix.EINTR) {
                throw Posix.failure("cannot write " + name);
            }
        }
    }

    @Override
    public void close() throws IOException {
        if (fd != STDERR && Posix.C.close(fd) != 0) {
            throw Posix.failure("cannot write " + name);
        }
    }
}
