package org.jobtally.cli.run;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.netlink.CFunction;
import org.jobtally.report.OutputFile;
import org.jspecify.annotations.Nullable;

/** The person who asked for the run. Under sudo that is not root, and the command and the output files are theirs. */
final class Invoker {
    // struct passwd
    private static final int NAME_OFFSET = 0;
    private static final int GID_OFFSET = 20;
    private static final int HOME_OFFSET = 32;
    private static final int SHELL_OFFSET = 40;
    private static final int PASSWD_BYTES = 48;

    private static final Pattern SET_BY_SUDO =
            Pattern.compile("(HOME|USER|LOGNAME|SHELL|MAIL|SUDO_(UID|GID|USER|HOME|COMMAND))=");

    private record Account(RawText name, int gid, RawText home, RawText shell) {}

    private final int uid;
    private final int gid;
    private final boolean throughSudo;
    private final @Nullable Account account;

    private Invoker(int uid, int gid, boolean throughSudo, @Nullable Account account) {
        this.uid = uid;
        this.gid = gid;
        this.throughSudo = throughSudo;
        this.account = account;
    }

    /** Under sudo this also gives the process the invoker's groups, which the command inherits. */
    static Invoker of(Inheritance given) throws IOException {
        int own = Posix.GETEUID.call();
        int uid = own == 0 ? id(given, "SUDO_UID", 0) : own;
        Account account = lookUp(uid);
        int gid = account != null ? account.gid() : uid;
        if (uid == own) {
            return new Invoker(uid, gid, false, account);
        }
        gid = id(given, "SUDO_GID", gid);
        int status = account != null
                ? Posix.INITGROUPS.call(Posix.terminated(account.name()), gid)
                : Posix.SETGROUPS.call(1, new int[] {gid});
        if (status != 0) {
            throw Posix.failure("cannot take the groups of uid " + Integer.toUnsignedString(uid));
        }
        return new Invoker(uid, gid, true, account);
    }

    private static int id(Inheritance given, String variable, int otherwise) throws IOException {
        RawText value = given.variable(variable);
        try {
            int id = value == null ? otherwise : Integer.parseUnsignedInt(value.latin1());
            if (id == -1) {
                throw new NumberFormatException("the kernel reads this id as 'unchanged'");
            }
            return id;
        } catch (NumberFormatException e) {
            throw new IOException(variable + " is '" + value + "', which is not an id", e);
        }
    }

    private static @Nullable Account lookUp(int uid) {
        long address = Posix.GETPWUID.callLong(uid);
        if (address == 0) {
            return null;
        }
        ByteBuffer entry = CFunction.bytesAt(address, PASSWD_BYTES);
        return new Account(
                field(entry, NAME_OFFSET),
                entry.getInt(GID_OFFSET),
                field(entry, HOME_OFFSET),
                field(entry, SHELL_OFFSET));
    }

    private static RawText field(ByteBuffer entry, int offset) {
        return RawText.of(CFunction.stringAt(entry.getLong(offset)));
    }

    boolean throughSudo() {
        return throughSudo;
    }

    long uid() {
        return Integer.toUnsignedLong(uid);
    }

    @Nullable
    String name() {
        return account == null ? null : account.name().toString();
    }

    /** The words to put before a command so that it runs as the invoker; none without sudo. */
    List<RawText> commandPrefix() throws IOException {
        if (!throughSudo) {
            return List.of();
        }
        return Stream.of(
                        Spawn.systemProgram("setpriv"),
                        "--reuid=" + uid(),
                        "--regid=" + Integer.toUnsignedString(gid),
                        "--keep-groups",
                        "--")
                .map(RawText::of)
                .toList();
    }

    /** The environment, with the variables that sudo set for root put back. */
    List<RawText> environment(List<RawText> given) {
        if (!throughSudo) {
            return given;
        }
        List<RawText> environment = new ArrayList<>(given);
        environment.removeIf(entry -> SET_BY_SUDO.matcher(entry.latin1()).lookingAt());
        if (account != null) {
            environment.add(new RawText("HOME=" + account.home().latin1()));
            environment.add(new RawText("USER=" + account.name().latin1()));
            environment.add(new RawText("LOGNAME=" + account.name().latin1()));
            environment.add(new RawText("SHELL=" + account.shell().latin1()));
        }
        return environment;
    }

    /** Opens a file with the invoker's rights. */
    OutputFile open(RawText path) throws IOException {
        int ownGid = throughSudo ? Posix.SETFSGID.call(gid) : 0;
        int ownUid = throughSudo ? Posix.SETFSUID.call(uid) : 0;
        try {
            // setfsuid reports no failure, but a call with an invalid id returns the one in force.
            if (throughSudo && Posix.SETFSUID.call(-1) != uid) {
                throw new IOException("cannot write " + path + " as uid " + uid());
            }
            return OutputFile.open(path.toPath(), path.toString());
        } finally {
            if (throughSudo) {
                Posix.SETFSUID.call(ownUid);
                Posix.SETFSGID.call(ownGid);
            }
        }
    }
}
