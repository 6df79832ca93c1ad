package org.jobtally.server.metrics;

import java.time.Duration;
import org.jobtally.support.config.Config;

/** The caps from which the number of series follows. */
record SeriesLimits(int commandsPerJob, int maxJobs, int nodeCommands, Duration keepEnded) {
    static SeriesLimits from(Config config) {
        return new SeriesLimits(
                config.get(MetricsKeys.COMMANDS_PER_JOB),
                config.get(MetricsKeys.MAX_JOBS),
                config.get(MetricsKeys.NODE_COMMANDS),
                config.get(MetricsKeys.KEEP_ENDED));
    }
}
