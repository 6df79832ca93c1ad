package org.jobtally.model.advice;

/**
 * Why advice is what it is, or why there is none. The report has the words for each kind.
 *
 * @param figure what the kind's comment names, or 0
 * @param subject the job or command that it is about, or empty
 */
public record Reason(Kind kind, double figure, String subject) {
    public enum Kind {
        // The evidence is not whole. Among several jobs, the subject is the first that falls short.
        RUNNING,
        KILLED,
        FAILED,
        PROGRAM_FAILED,
        MISSING_NODE,
        UNREADABLE_RECORD,
        WHOLE_NODE,
        UNKNOWN_PEAK,
        SAMPLED_PEAK,
        INCOMPLETE,
        /** The least number of them. */
        MISSING_JOBS,
        /** The job's number of nodes. */
        ONE_NODE,
        ONE_TASK,
        COMPONENTS,

        /** Bytes. */
        PEAK,
        /** Bytes. */
        HIGHEST_PEAK,
        /** The bytes of the peak. */
        PEAK_AND_FILES,
        STARVED,
        FULLEST_STEP,
        /** Bytes. */
        LARGEST_TASK,
        STEP_REQUESTS,
        FLOOR,
        SAME_MEMORY,
        OUT_OF_MEMORY,
        OUT_OF_UNKNOWN_MEMORY,
        STEP_OUT_OF_MEMORY,
        /** The share that was needed. */
        KEEP_FOR_PEAK,
        /** The share that was needed. */
        KEEP_FOR_STEP,
        /** The share that may be needed. */
        KEEP_FOR_TASK,
        KEEP_FOR_FILES,
        KEEP_FOR_STEP_REQUESTS,
        KEEP_FLOOR,
        STEP_PEAK_HAS_CACHE,
        UNCLEAR_STEP_REQUESTS,
        /** The bytes to ask for on each node instead. */
        DEPENDS_ON_PLACEMENT,

        GPU_JOB,
        /** Seconds. */
        GPUS_STARVED,
        /** Their number. */
        GPUS_USED,
        NO_GPU_USED,
        KEEP_GPUS,
        GPUS_NOT_MEASURED,
        CPUS_NOT_MEASURED,
        UNKNOWN_TASKS,
        STEPS_DIVIDE_CPUS,
        /** Busy CPUs, as for the next two. The subject is the busiest node, if there are several. */
        BUSIEST_STRETCH,
        KEEP_CPUS,
        KEEP_CPUS_OF_TASKS,
        /** The threads that wanted a CPU, as for the next. */
        WAITED_FOR_CPUS,
        KEEP_CPUS_THAT_WAITED,

        /** Seconds. */
        RUN_TIME,
        /** The share of the limit that was used, as for the next. */
        NEAR_TIME_LIMIT,
        KEEP_TIME,
        OUT_OF_TIME,

        /** Bytes, as for the next two. */
        REUSED_FILES,
        REUSED_FAR_ABOVE_REQUEST,
        GROWTH,
        /** Seconds from now. */
        REACHES_LIMIT,
        SELF_SIZING_RUNTIME,
        SHARED_MEMORY_NOT_MEASURED,
        MEMORY_PER_GPU,
        /** The percentage. */
        PART_OF_REQUEST_ALLOWED,
        STEPS_MAY_ASK,
        SRUN_REPEATS_MEMORY,
        /** The subject is the program. */
        HELPER_FAILED,
        UNFINISHED,
        /** The array's number of tasks. */
        PART_OF_ARRAY;

        public Reason reason() {
            return of(0);
        }

        public Reason of(double figure) {
            return new Reason(this, figure, "");
        }
    }

    public Reason about(String name) {
        return new Reason(kind, figure, name);
    }
}
