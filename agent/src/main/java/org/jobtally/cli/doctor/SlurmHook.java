package org.jobtally.cli.doctor;

import java.nio.file.Path;

/** The four scripts that slurm.conf can name. */
enum SlurmHook {
    PROLOG("Prolog", "prolog", true, "a job's details come only from its environment"),
    EPILOG("Epilog", "epilog", true, "no summary is printed or left when a job ends"),
    TASK_PROLOG("TaskProlog", "task-prolog", false, "a job does not wait for the site's start hooks"),
    TASK_EPILOG(
            "TaskEpilog", "task-epilog", false, "a job's output gets no summary, and its last counters may be missed");

    final String setting;
    final String script;
    final boolean runsAsRoot;
    final String without;

    SlurmHook(String setting, String script, boolean runsAsRoot, String without) {
        this.setting = setting;
        this.script = script;
        this.runsAsRoot = runsAsRoot;
        this.without = without;
    }

    /** Where the packages put it. */
    Path installed() {
        return Path.of("/etc/jobtally/slurm", script);
    }
}
