package org.jobtally.scheduler.discovery;

/** Follows one job's cgroup from its making to its removal. One made again has a new observer. */
public interface JobObserver {
    /** Is told of each job's cgroup. */
    interface Source {
        /** {@code isNew}: it was made just now, so none of its processes went unseen. */
        JobObserver found(JobPlace place, boolean isNew);

        /** It came and went before it could be looked at. */
        void missed(JobPlace place);

        /** A step daemon made or removed its socket in slurmd's spool. */
        default void stepSocket(String jobId, String step, boolean made) {}
    }

    /** Its directory appeared in a hierarchy, or its limits, CPUs or processes were written. */
    void changed();

    /** A step or one of its tasks appeared, changed or went. */
    void stepChanged(StepDirectories step);

    /** It has left every hierarchy. */
    void removed();
}
