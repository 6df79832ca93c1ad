package org.jobtally.kernel.events;

import java.io.IOException;
import org.jobtally.netlink.NetlinkException;

/** The kernel's records cannot be had here. The message says why, and the remedy what to do. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    private final String remedy;

    Refusal(String message, String remedy) {
        super(message);
        this.remedy = remedy;
    }

    public String remedy() {
        return remedy;
    }

    static Refusal of(IOException failure) {
        int errno = failure instanceof NetlinkException refused ? refused.errno() : 0;
        return switch (errno) {
            case NetlinkException.EPERM ->
                new Refusal(
                        "the kernel gives exit records only to a process with CAP_NET_ADMIN",
                        "run as root or grant CAP_NET_ADMIN; root of a user namespace is not enough");
            case NetlinkException.EINVAL ->
                new Refusal(
                        "the kernel gives exit records only within the host's pid namespace",
                        "run on the host, or give the container the host's pid namespace (--pid=host)");
            case NetlinkException.ERANGE ->
                new Refusal(
                        "the kernel has fewer CPUs than /sys/devices/system/cpu/possible lists",
                        "run with the host's own /sys, not a container's imitation of it");
            case NetlinkException.ENOENT ->
                new Refusal(
                        "there is no taskstats interface in this kernel or network namespace",
                        "run in the host's network namespace (--network=host), on a kernel with CONFIG_TASKSTATS");
            default ->
                new Refusal(
                        String.valueOf(failure.getMessage()),
                        "check that no sandbox (seccomp, SELinux, RestrictAddressFamilies) denies netlink sockets,"
                                + " and that the limit on open files allows one for each CPU");
        };
    }

    static Refusal silence() {
        return new Refusal(
                "the kernel took the subscription but sends no exit records, as in a network namespace",
                "run in the host's network namespace (--network=host; no PrivateNetwork= in a systemd unit)");
    }

    static Refusal unreadableRecords() {
        return new Refusal(
                "the kernel's exit records cannot be read",
                "use a kernel with taskstats version 9 or later, such as RHEL 8's or Linux 5.4");
    }

    static Refusal noMemoryFigures() {
        return new Refusal(
                "the kernel's exit records hold no memory figures", "use a kernel built with CONFIG_TASK_XACCT");
    }

    static Refusal noNativeCode(LinkageError failure) {
        return new Refusal(
                "cannot load native code: "
                        + failure.toString().lines().findFirst().orElse(""),
                "use Linux on x86-64 or aarch64, and start jobtally through its launcher");
    }
}
