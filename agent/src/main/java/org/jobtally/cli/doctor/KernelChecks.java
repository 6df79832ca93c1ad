package org.jobtally.cli.doctor;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.SystemCallException;
import org.jobtally.kernel.events.KernelProbe;
import org.jobtally.kernel.events.Machine;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.kernel.events.SocketPlan;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.support.CpuList;
import org.jobtally.support.Sizes;

/** What the kernel sends, and what this process may read of other users' processes. */
final class KernelChecks {
    private static final long CAP_DAC_OVERRIDE = 1L << 1;
    private static final long CAP_DAC_READ_SEARCH = 1L << 2;
    private static final long CAP_SYS_PTRACE = 1L << 19;

    private KernelChecks() {}

    static List<Finding> run() throws IOException {
        try {
            Machine machine = Machine.read();
            List<Finding> findings = new ArrayList<>(judge(KernelProbe.obtain(machine), machine));
            findings.add(capabilities(ProcFiles.SYSTEM.ownStatus().capabilities()));
            findings.add(pidfds(hasPidfds()));
            return findings;
        } catch (Refusal refusal) {
            return List.of(Finding.failed("exit records", String.valueOf(refusal.getMessage()), refusal.remedy()));
        }
    }

    static List<Finding> judge(KernelProbe proof, Machine machine) {
        Finding records = Finding.ok(
                "exit records",
                "version " + proof.recordVersion() + ", CPUs " + CpuList.format(machine.possibleCpus())
                        + ", buffers up to "
                        + Sizes.format(SocketPlan.of(machine).totalBytes()));
        Finding cpuTime = proof.exactCpuTime()
                ? Finding.ok("CPU time", "from the scheduler's own counts")
                : Finding.warning(
                        "CPU time",
                        "counted in timer ticks, so it is rough for short processes",
                        "turn on delay accounting: sysctl kernel.task_delayacct=1, or boot without nodelayacct");
        return List.of(records, processEvents(proof), cpuTime);
    }

    static Finding capabilities(long held) {
        return (held & CAP_SYS_PTRACE) != 0 && (held & (CAP_DAC_READ_SEARCH | CAP_DAC_OVERRIDE)) != 0
                ? Finding.ok("capabilities", "other users' executables and environments can be read")
                : Finding.warning(
                        "capabilities",
                        "other users' executables and environments cannot be read, so script names and some job"
                                + " details are unknown",
                        "grant CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
    }

    static Finding pidfds(boolean present) {
        return present
                ? Finding.ok("pidfd", "the end of a task is noticed at once")
                : Finding.warning(
                        "pidfd",
                        "this kernel has none, so a step's cgroup can be gone before its last counters are read",
                        "install the task-epilog hook, or use Linux 5.3 or later");
    }

    private static boolean hasPidfds() {
        try {
            Libc.close(Libc.pidfdOpen((int) ProcessHandle.current().pid()));
            return true;
        } catch (SystemCallException e) {
            return false;
        }
    }

    private static Finding processEvents(KernelProbe proof) {
        String check = "process events";
        String remedy = "use a kernel built with CONFIG_PROC_EVENTS";
        if (proof.processEvents()) {
            return Finding.ok(check, "forks, execs and exits arrive");
        }
        return proof.recordVersion() >= TaskstatsRecord.THREAD_GROUP_VERSION
                ? Finding.warning(check, "none arrive, so orphans may not be placed in their job", remedy)
                : Finding.failed(
                        check, "none arrive, and these records alone cannot tell a thread from a process", remedy);
    }
}
