package org.jobtally.scheduler;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The cluster's name, from the config, else from Slurm's prolog or slurm.conf. Any thread may call. */
final class ClusterName {
    static final String UNNAMED = "default";

    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,63}");

    private final boolean configured;
    private volatile @Nullable String name;

    ClusterName(Optional<String> configured) {
        this.configured = configured.isPresent();
        name = configured.orElse(null);
    }

    /** Slurm folds the name to lower case. */
    static @Nullable String in(SlurmConf conf) {
        String given = conf.get("ClusterName");
        return NAME.matcher(given).matches() ? given.toLowerCase(Locale.ROOT) : null;
    }

    @Nullable
    String known() {
        return name;
    }

    void setByProlog(@Nullable String cluster) {
        if (!configured && cluster != null) {
            name = cluster;
        }
    }

    void setByConf(SlurmConf conf) {
        if (name == null) {
            name = in(conf);
        }
    }
}
