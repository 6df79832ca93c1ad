package org.jobtally.server;

import java.util.List;
import java.util.stream.Stream;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.model.history.Grouping;
import org.jobtally.scheduler.SchedulerJobs;
import org.jobtally.server.metrics.MetricsKeys;
import org.jobtally.store.archive.ArchiveSettings;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.local.StoreSettings;
import org.jobtally.support.config.Key;
import org.jobtally.support.config.SiteKeys;

/** Every key of the config, in the order of the manual. */
public final class AgentKeys {
    public static final List<Key<?>> ALL = Stream.of(
                    SiteKeys.KEYS,
                    List.<Key<?>>of(Grouping.KEY),
                    SchedulerJobs.KEYS,
                    CollectorSettings.KEYS,
                    StoreSettings.KEYS,
                    ArchiveSettings.KEYS,
                    MetricsKeys.KEYS,
                    ClickHouseSettings.KEYS)
            .flatMap(List::stream)
            .toList();

    private AgentKeys() {}
}
