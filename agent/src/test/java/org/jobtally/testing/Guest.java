package org.jobtally.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * One boot of {@code guest-lab}: Debian's kernel with cgroup v2 alone, emulated. A script there sees this checkout,
 * writes its results into {@code /out}, and has a real disk at {@code /scratch}.
 */
public final class Guest {
    private static final Duration TIMEOUT = Duration.ofMinutes(15);

    private Guest() {}

    /** Runs a bash script as root in the checkout's directory. The result's {@code out} is the guest's console. */
    public static Shell.Result run(Path out, String script) throws IOException {
        Needs.root();
        Needs.programs("qemu-system-x86_64", "busybox", "cpio", "depmod", "mkfs.ext4");
        // The guest cannot build, and what the launcher prepares there is lost with it.
        Shell.run(Checkout.LAUNCHER, "--version").ok();
        Files.writeString(out.resolve("script.sh"), "export JOBTALLY_NO_BUILD=1\n" + script);
        ProcessBuilder lab = new ProcessBuilder(
                        Checkout.LAB.resolve("guest-lab").toString(), "bash", "/out/script.sh")
                .directory(Checkout.ROOT.toFile());
        lab.environment().put("OUT", out.toString());
        lab.environment().putIfAbsent("CPUS", "2");
        return Shell.run(lab, TIMEOUT);
    }
}
