package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The jobs in the archive: the ended ones, and the running ones where nodes publish those. */
public final class ArchiveSource implements JobSource {
    private final Path root;

    private interface ShelfVisitor {
        void visit(UserShelf user) throws IOException;
    }

    private interface FileReader<T> {
        @Nullable
        T read(String name) throws IOException;
    }

    public ArchiveSource(Path root) {
        this.root = root;
    }

    @Override
    public String location() {
        return "the archive " + root;
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        forEachShelf(
                viewer,
                findings::problem,
                user -> user.shelf.find(id, name -> {
                    NodeRecord record = null;
                    if (name.endsWith(RecordNames.RECORD)) {
                        record = read(user, name, user::ended, findings::problem);
                    } else if (name.endsWith(RecordNames.LIVE)) {
                        LiveJob live = read(user, name, user::running, findings::problem);
                        record = live == null ? null : live.record();
                    }
                    if (record != null && id.matches(record) && viewer.sees(record)) {
                        findings.record(record);
                    }
                }));
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        forEachShelf(
                viewer,
                findings::problem,
                user -> user.shelf.walk(filter.since(), name -> {
                    NodeRecord record =
                            name.endsWith(RecordNames.RECORD) ? read(user, name, user::ended, findings::problem) : null;
                    if (record != null && viewer.sees(record) && filter.matches(record)) {
                        findings.record(record);
                    }
                }));
    }

    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        if (!viewer.sees(record)) {
            return;
        }
        if (record.state() == State.RUNNING) {
            throw new IOException("job " + record.jobId() + " still runs on " + record.node()
                    + ", so its process rows are not yet in the archive; ask on that node");
        }
        // Rows name no owner that could be checked, so even for an admin they are read as the record's.
        long uid = UserShelf.uidOf(record);
        new UserShelf(root, uid, Impersonation.of(uid)).shelf.rows(record, rows);
    }

    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        forEachShelf(viewer, Log::warn, user -> {
            DiskFiles.Visitor reader = name -> {
                LiveJob live = name.endsWith(RecordNames.LIVE) ? read(user, name, user::running, Log::warn) : null;
                if (live != null && viewer.sees(live.record()) && (id == null || id.matches(live.record()))) {
                    live.tasks().forEach(rows);
                }
            };
            if (id != null) {
                user.shelf.find(id, reader);
            } else {
                user.shelf.walk(Instant.now(), reader);
            }
        });
    }

    private void forEachShelf(Viewer viewer, Consumer<String> problems, ShelfVisitor visitor) throws IOException {
        List<Long> uids = new ArrayList<>();
        try {
            if (!Files.isDirectory(root)) {
                throw new NoSuchFileException(root.toString());
            }
            if (viewer.seesAll()) {
                DiskFiles.list(
                        root, name -> Optional.ofNullable(UserShelf.uidOf(name)).ifPresent(uids::add));
            } else {
                uids.add(viewer.uid());
            }
        } catch (IOException e) {
            throw new IOException("cannot read " + location() + ": " + DiskFiles.cause(e), e);
        }
        for (long uid : uids) {
            try {
                UserShelf user = shelfOf(uid, viewer);
                if (user.exists()) {
                    visitor.visit(user);
                }
            } catch (IOException e) {
                // For anyone but root, a refusal is how another user's jobs stay out of sight.
                if (!(e instanceof AccessDeniedException) || Impersonation.isPossible() || uid == Impersonation.SELF) {
                    problems.accept(UserShelf.directory(root, uid) + " was skipped: " + DiskFiles.cause(e));
                }
            }
        }
    }

    /** What root reads for a user, it reads as that user, so that no link of theirs shows them more than they may see. */
    private UserShelf shelfOf(long uid, Viewer viewer) {
        return new UserShelf(root, uid, viewer.seesAll() ? Impersonation.ifRefused(uid) : Impersonation.of(uid));
    }

    private static <T> @Nullable T read(UserShelf user, String name, FileReader<T> reader, Consumer<String> problems) {
        try {
            return reader.read(name);
        } catch (NoSuchFileException e) {
            return null; // It expired, or its job ended, after the listing.
        } catch (IOException e) {
            problems.accept(user.shelf.path(name) + " was skipped: " + DiskFiles.cause(e));
            return null;
        }
    }
}
