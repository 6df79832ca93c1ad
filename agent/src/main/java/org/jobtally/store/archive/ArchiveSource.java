package org.jobtally.store.archive;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.WasteTally;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.ReadTimeout;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The jobs in the archive: the ended ones, and the running ones where nodes publish those. */
public final class ArchiveSource implements JobSource {
    /** How long the file server may be silent before a read fails. */
    private static final int TIMEOUT_SECONDS = 10;

    private final Path root;
    private final ReadTimeout timeout;

    private interface DirectoryVisitor {
        void visit(UserDirectory user) throws IOException;
    }

    public ArchiveSource(Path root) {
        this.root = root;
        this.timeout = new ReadTimeout(location(), TIMEOUT_SECONDS);
    }

    @Override
    public String location() {
        return "the archive " + root;
    }

    /** Whether the archive hands one of these groups down to its files. If it cannot tell, the next read says why. */
    public boolean isSharedWith(long uid, Collection<Long> gids) {
        List<Map<String, Object>> found = new ArrayList<>();
        try {
            timeout.<Map<String, Object>>stream(
                    new Viewer(uid, false),
                    found::add,
                    sink -> sink.accept(Files.readAttributes(root, "unix:mode,gid")));
        } catch (IOException e) {
            return false;
        }
        return found.get(0).get("mode") instanceof Integer mode
                && (mode & ArchiveWriter.SET_GROUP_ID) != 0
                && found.get(0).get("gid") instanceof Integer gid
                && gids.contains(Integer.toUnsignedLong(gid));
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        timeout.search(
                viewer,
                findings,
                found -> forEachUser(
                        viewer,
                        null,
                        found::problem,
                        user -> user.records.find(
                                id,
                                name -> ended(user, name, found::problem)
                                        .or(() -> running(user, name, found::problem)
                                                .map(LiveJob::record))
                                        .filter(record -> id.matches(record) && viewer.sees(record))
                                        .ifPresent(found::record))));
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        timeout.search(
                viewer,
                findings,
                found -> scanUsers(
                        viewer,
                        filter.uid(),
                        found::problem,
                        user -> user.records.walk(
                                filter.since(),
                                name -> ended(user, name, found::problem)
                                        .filter(record -> filter.matches(record) && viewer.sees(record))
                                        .ifPresent(found::record))));
    }

    @Override
    public void running(long uid, Viewer viewer, Findings findings) throws IOException {
        timeout.search(
                viewer,
                findings,
                found -> forEachUser(
                        viewer,
                        uid,
                        found::problem,
                        user -> user.records.walk(
                                Instant.now(),
                                name -> running(user, name, found::problem)
                                        .map(LiveJob::record)
                                        .filter(viewer::sees)
                                        .ifPresent(found::record))));
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        WasteTally tally = new WasteTally(query, viewer, progress);
        timeout.search(viewer, deliver -> {
            Consumer<String> problems = problem -> deliver.execute(() -> tally.problem(problem));
            scanUsers(viewer, query.uid(), problems, user -> {
                new WasteIndex(user)
                        .scan(
                                query.since(),
                                query.of(),
                                waste -> deliver.execute(() -> tally.add(waste)),
                                name -> ended(user, name, problems)
                                        .filter(query.filter()::matches)
                                        .ifPresent(record -> deliver.execute(() -> tally.record(record))));
                deliver.execute(tally::closeJobs);
            });
        });
        return tally.table();
    }

    /**
     * Makes the index anew: for root that of every user, each written as that user, and otherwise the caller's own.
     *
     * @param since only where records were added since then; null for everywhere
     * @return how many records it has
     */
    public long index(@Nullable Instant since, Progress progress, Consumer<String> problems) throws IOException {
        long[] records = {0};
        Viewer self = new Viewer(OwnerAccess.SELF, OwnerAccess.SELF == 0);
        timeout.search(
                self,
                deliver -> scanUsers(self, null, problem -> deliver.execute(() -> problems.accept(problem)), user -> {
                    records[0] += new WasteIndex(new UserDirectory(user.path, user.uid, OwnerAccess.of(user.uid)))
                            .rebuild(since);
                    deliver.execute(() -> progress.read(records[0]));
                }));
        return records[0];
    }

    private void scanUsers(Viewer viewer, @Nullable Long owner, Consumer<String> problems, DirectoryVisitor visitor)
            throws IOException {
        forEachUser(viewer, owner, problems, visitor)
                .forEach(uid -> problems.accept(root.resolve(uid.toString())
                        + " was skipped: it is not a directory that uid " + uid + " owns"));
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
        timeout.stream(viewer, rows, sink -> {
            List<RecordDirectory> places = new ArrayList<>();
            forEachUser(viewer, UserDirectory.uidOf(record), Log::warn, user -> places.add(user.records));
            RecordDirectory.rows(places, record, location(), sink);
        });
    }

    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        timeout.stream(
                viewer,
                rows,
                sink -> forEachUser(viewer, null, Log::warn, user -> {
                    DiskFiles.Visitor reader = name -> running(user, name, Log::warn)
                            .filter(live -> viewer.sees(live.record()) && (id == null || id.matches(live.record())))
                            .ifPresent(live -> live.tasks().forEach(sink));
                    if (id != null) {
                        user.records.find(id, reader);
                    } else {
                        user.records.walk(Instant.now(), reader);
                    }
                }));
    }

    /**
     * Visits the directories that the viewer may see, or those of one owner. What root reads for a user, it reads as that
     * user, so that no link of theirs shows them more than they may see.
     *
     * @return the first uids whose name is taken by something that is not theirs, and who have no other directory
     */
    private Set<Long> forEachUser(
            Viewer viewer, @Nullable Long owner, Consumer<String> problems, DirectoryVisitor visitor)
            throws IOException {
        if (!Files.isDirectory(root)) {
            throw new FileSystemException(null, null, "there is no directory " + root);
        }
        Set<Long> own = new HashSet<>();
        Set<Long> misowned = new TreeSet<>();
        DiskFiles.Visitor names = name -> {
            Long uid = UserDirectory.uidOf(name);
            if (uid == null || !viewer.sees(uid) || (owner != null && !owner.equals(uid))) {
                return;
            }
            UserDirectory user = new UserDirectory(
                    root.resolve(name), uid, viewer.seesAll() ? OwnerAccess.ifRefused(uid) : OwnerAccess.of(uid));
            try {
                if (user.isOwn()) {
                    own.add(uid);
                    visitor.visit(user);
                } else if (misowned.size() < WasteTable.MAX_PROBLEMS
                        && name.equals(uid.toString())
                        && user.access.attributes(user.path) != null) {
                    misowned.add(uid);
                }
            } catch (IOException e) {
                // For anyone but root, a refusal is how another user's jobs stay out of sight.
                if (!(e instanceof AccessDeniedException) || OwnerAccess.SELF == 0 || uid == OwnerAccess.SELF) {
                    problems.accept(user.path + " was skipped: " + DiskFiles.cause(e));
                }
            }
        };
        if (viewer.seesAll() || Files.isReadable(root)) {
            DiskFiles.list(root, names);
        } else {
            names.visit(Long.toString(viewer.uid()));
        }
        misowned.removeAll(own);
        return misowned;
    }

    private static Optional<NodeRecord> ended(UserDirectory user, String name, Consumer<String> problems) {
        return name.endsWith(RecordNames.RECORD)
                ? user.records.tryRead(name, () -> user.ended(name), problems)
                : Optional.empty();
    }

    private static Optional<LiveJob> running(UserDirectory user, String name, Consumer<String> problems) {
        return name.endsWith(RecordNames.LIVE)
                ? user.records.tryRead(name, () -> user.running(name), problems)
                : Optional.empty();
    }
}
