package org.jobtally.cli.run;

import java.io.IOException;
import java.util.Arrays;
import org.jobtally.netlink.CFunction;
import org.jobtally.netlink.CFunction.Out;

/**
 * The C calls that start and await a command. {@link ProcessBuilder} cannot do it: it recodes arguments, closes
 * inherited descriptors and hides how a process ended. Numbers are those of Linux on x86-64 and aarch64.
 */
final class Posix {
    static final int EINTR = 4;
    static final int SIGQUIT = 3;
    static final long SIG_DFL = 0;
    static final long SIG_IGN = 1;

    static final CFunction WAIT4 = new CFunction("wait4");
    static final CFunction KILL = new CFunction("kill");
    static final CFunction SIGNAL = new CFunction("signal");
    static final CFunction GETPGID = new CFunction("getpgid");
    static final CFunction PRCTL = new CFunction("prctl");
    static final CFunction GETEUID = new CFunction("geteuid");
    static final CFunction GETPWUID = new CFunction("getpwuid");
    static final CFunction INITGROUPS = new CFunction("initgroups");
    static final CFunction SETGROUPS = new CFunction("setgroups");
    static final CFunction SETFSUID = new CFunction("setfsuid");
    static final CFunction SETFSGID = new CFunction("setfsgid");
    static final CFunction WRITE = new CFunction("write");
    static final CFunction CLOSE = new CFunction("close");
    private static final CFunction PIPE = new CFunction("pipe");

    private Posix() {}

    /** The failure of the call that this thread made last. */
    static IOException failure(String what) {
        int errno = CFunction.errno();
        return new IOException(what + ": " + CFunction.strerror(errno));
    }

    /** The end to read, and the end to write. A child gets neither unless {@link Spawn} is told so. */
    static int[] pipe() throws IOException {
        int[] ends = new int[2];
        if (PIPE.call(new Out(ends)) != 0) {
            throw failure("cannot make a pipe");
        }
        return ends;
    }

    static byte[] terminated(RawText text) {
        return Arrays.copyOf(text.bytes(), text.length() + 1);
    }
}
