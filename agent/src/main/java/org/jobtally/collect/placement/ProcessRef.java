package org.jobtally.collect.placement;

/** A process across a read off the loop, during which it may be counted and its entry reused. */
public record ProcessRef(TrackedProcess process, int serial, int pid) {
    public ProcessRef(TrackedProcess process) {
        this(process, process.serial, process.pid);
    }

    public boolean isCurrent() {
        return process.serial == serial;
    }
}
