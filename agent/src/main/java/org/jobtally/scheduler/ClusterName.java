package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster's name, from the config, else from Slurm's prolog or slurm.conf. Any thread may call. */
final class ClusterName {
    static final String UNNAMED = "default";

    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,63}");
    private static final List<String> USUAL_FILES =
            List.of("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/etc/slurm-llnl/slurm.conf");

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

    void heardFromProlog(@Nullable String cluster) {
        if (!configured && cluster != null) {
            name = cluster;
        }
    }

    /** Looks in the file that a process of root's names in {@code SLURM_CONF}, then in the usual ones. It can hang. */
    void lookUp(Map<String, String> environment) {
        Stream.concat(Stream.ofNullable(environment.get("SLURM_CONF")), USUAL_FILES.stream())
                .takeWhile(file -> name == null)
                .map(ClusterName::read)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(found -> name = found);
    }

    private static @Nullable String read(String file) {
        try {
            return in(SlurmConf.read(Path.of(file)));
        } catch (IOException | InvalidPathException absent) {
            return null;
        }
    }
}
