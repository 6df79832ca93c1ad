package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.clickhouse.ClickHouseSource;
import org.jobtally.support.Sizes;

/** The places that records go to. Nothing is written to any of them. */
final class StorageChecks {
    private static final long LOW_SPACE_BYTES = 100 * Sizes.MIB;

    private StorageChecks() {}

    static List<Finding> stateDirectory(Path directory) throws IOException {
        String check = "state";
        Path existing = directory.toAbsolutePath();
        while (!Files.exists(existing) && existing.getParent() != null) {
            existing = existing.getParent();
        }
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            return List.of(Finding.failed(
                    check,
                    existing + " is not a directory that this user can write in",
                    "run as the agent's user, or set state_dir to a writable local directory"));
        }
        return List.of(space(check, directory, Files.getFileStore(existing).getUsableSpace()));
    }

    static List<Finding> archive(Path directory) throws IOException {
        String check = "archive";
        if (!Files.isDirectory(directory)) {
            return List.of(Finding.failed(
                    check,
                    directory + " is not a directory, so records stay on this node",
                    "mount the shared file system and start the agent, which makes it; or correct archive_dir"));
        }
        FileStore store = Files.getFileStore(directory);
        if (store.isReadOnly()) {
            return List.of(Finding.failed(check, directory + " is read-only here", "mount it for writing"));
        }
        Path closed = Access.closedToOthers(directory, Access.EXECUTE);
        if (closed != null) {
            return List.of(Finding.warning(
                    check,
                    "records are written and read as their owners, but other users cannot enter " + closed,
                    "chmod o+x " + closed + ", unless a group or an access list lets all users in"));
        }
        Path open = Access.openToChange(directory);
        if (open != null) {
            return List.of(Finding.warning(
                    check, "users can move each other's records aside through " + open, "chmod +t " + open));
        }
        return List.of(space(check, directory, store.getUsableSpace()));
    }

    /** A warning at worst, since the spool keeps what cannot be sent. */
    static List<Finding> clickHouse(ClickHouseSettings settings) {
        ClickHouseSource source = new ClickHouseSource(settings);
        try {
            return List.of(
                    source.isReady()
                            ? Finding.ok("ClickHouse", source.location() + " has its tables")
                            : Finding.warning(
                                    "ClickHouse",
                                    source.location()
                                            + " answers, but its tables are missing or older than this version's",
                                    "start an agent that may create tables, or run `jobtally import`"));
        } catch (IOException e) {
            return List.of(Finding.warning(
                    "ClickHouse",
                    String.valueOf(e.getMessage()),
                    "check the server, clickhouse_url and the [clickhouse] keys; jobs wait in the spool meanwhile"));
        }
    }

    static Finding space(String check, Path directory, long freeBytes) {
        String free = directory + " has " + Sizes.format(freeBytes) + " free";
        if (freeBytes == 0) {
            return Finding.failed(check, free + ", so no record can be written", "free some space");
        }
        return freeBytes < LOW_SPACE_BYTES ? Finding.warning(check, free, "free some space") : Finding.ok(check, free);
    }
}
