package org.jobtally.kernel;

import java.io.IOException;

/** A system call failed. */
public final class SystemCallException extends IOException {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EACCES = 13;
    public static final int EINVAL = 22;
    public static final int EMFILE = 24;

    private static final long serialVersionUID = 1;

    private final int errno;

    SystemCallException(String message, int errno) {
        super(message);
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }
}
