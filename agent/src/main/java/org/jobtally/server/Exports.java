package org.jobtally.server;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.archive.Archive;
import org.jobtally.store.archive.ArchiveSettings;
import org.jobtally.store.clickhouse.ClickHouseExport;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.StoredJob;
import org.jspecify.annotations.Nullable;

/**
 * Where ended jobs go from this node: the archive and ClickHouse. A reload replaces either. What has not been sent waits
 * in the state directory, so the new one takes it over.
 */
final class Exports implements AutoCloseable {
    private final PartHealth health;
    private Optional<ArchiveSettings> archiveSettings = Optional.empty();
    private Optional<ClickHouseSettings> clickHouseSettings = Optional.empty();
    private volatile @Nullable Archive archive;
    private volatile @Nullable ClickHouseExport clickHouse;

    Exports(PartHealth health) {
        this.health = health;
    }

    /** A login node has nothing to send, but its export applies ClickHouse's retention. */
    synchronized void use(AgentSettings settings, Consumer<Archive> onNewArchive) throws IOException {
        if (settings.collects() && !settings.archive().equals(archiveSettings)) {
            Optional.ofNullable(archive).ifPresent(Archive::close);
            health.remove("archive_");
            archiveSettings = Optional.empty();
            archive = null;
            if (settings.archive().isPresent()) {
                Archive started = Archive.start(settings.archive().get());
                archiveSettings = settings.archive();
                archive = started;
                health.of(started);
                onNewArchive.accept(started);
            }
        }
        if (!settings.clickHouse().equals(clickHouseSettings)) {
            Optional.ofNullable(clickHouse).ifPresent(ClickHouseExport::close);
            health.remove("clickhouse_");
            clickHouseSettings = settings.clickHouse();
            clickHouse = null;
            clickHouseSettings.ifPresent(server -> {
                ClickHouseExport started =
                        new ClickHouseExport(server, settings.store().stateDir());
                clickHouse = started;
                started.start();
                health.of(started);
            });
        }
    }

    synchronized void toArchive(StoredJob job) {
        Optional.ofNullable(archive).ifPresent(current -> current.add(job));
    }

    synchronized void toClickHouse(StoredJob job) {
        Optional.ofNullable(clickHouse).ifPresent(current -> current.add(job));
    }

    /** For a job that the state directory has not taken when the agent stops. */
    void rescue(NodeRecord record, DiskFiles.Content rows) throws IOException {
        Optional.ofNullable(archive)
                .orElseThrow(() -> new IOException("there is no archive"))
                .put(record, rows);
    }

    /** Why records do not reach the archive from inside this process's sandbox; null if they do. It can hang. */
    @Nullable
    String archiveProblem() throws IOException {
        Archive current = archive;
        return current == null ? null : current.problem();
    }

    @Nullable
    String clickHouseProblem() {
        ClickHouseExport current = clickHouse;
        return current == null ? null : current.counters().problem();
    }

    @Override
    public void close() {
        Optional.ofNullable(clickHouse).ifPresent(ClickHouseExport::close);
        Optional.ofNullable(archive).ifPresent(Archive::close);
    }
}
