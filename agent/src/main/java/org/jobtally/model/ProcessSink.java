package org.jobtally.model;

/** Takes a job's processes as they end. It is called on the kernel loop, so it must not block or keep its argument. */
@FunctionalInterface
public interface ProcessSink {
    void accept(ProcessFigures process);
}
