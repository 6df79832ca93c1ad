package org.jobtally.server;

import java.util.Optional;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.server.metrics.ScrapeGuard;
import org.jobtally.store.archive.ArchiveSettings;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.local.StoreSettings;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ConfigException;
import org.jobtally.support.config.SiteKeys;

/**
 * A config that has passed every check that needs no change to the node.
 *
 * @param tcp empty if the agent listens on no port
 */
public record AgentSettings(
        Config config,
        CollectorSettings collector,
        StoreSettings store,
        Optional<ArchiveSettings> archive,
        Optional<ClickHouseSettings> clickHouse,
        Optional<ScrapeGuard> tcp) {

    /** Throws {@link ConfigException}. */
    public static AgentSettings from(Config typed) {
        Config config = typed.checked(AgentKeys.ALL);
        AgentSettings settings = new AgentSettings(
                config,
                CollectorSettings.from(config),
                StoreSettings.from(config),
                ArchiveSettings.from(config),
                ClickHouseSettings.from(config),
                config.get(SiteKeys.LISTEN).map(listen -> new ScrapeGuard(config, listen)));
        if (!settings.collects() && settings.archive.isEmpty() && settings.clickHouse.isEmpty()) {
            throw new ConfigException(
                    "an agent that does not collect needs clickhouse_url or archive_dir to answer from");
        }
        return settings;
    }

    boolean collects() {
        return config.get(SiteKeys.COLLECT);
    }
}
