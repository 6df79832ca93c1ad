package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.store.clickhouse.KeyedRecord.Part;

/**
 * Gathers several jobs' rows into blocks. A job's row goes last, so a job that queries can find has all its other rows.
 * A failure of the server is unchecked, since it passes through the readers of files, whose own failures are not.
 */
final class Batch {
    interface Rows {
        void stream(Consumer<ProcessRow> rows) throws IOException;
    }

    private final Inserter inserter;
    private final int rowsPerBlock;
    private final List<KeyedRecord> jobs = new ArrayList<>();
    private final List<Part<StepUse>> steps = new ArrayList<>();
    private final List<Part<CommandUse>> commands = new ArrayList<>();
    private final List<Part<ProcessRow>> processes = new ArrayList<>();
    private long processCount;
    private long timelinePoints;

    Batch(Inserter inserter, int rowsPerBlock) {
        this.inserter = inserter;
        this.rowsPerBlock = rowsPerBlock;
    }

    /** Returns how many process rows could not be read. The rest of the job is taken. */
    long add(NodeRecord record, Rows rows, Consumer<String> damage) {
        KeyedRecord job = KeyedRecord.of(record);
        long before = processCount;
        long unreadable = 0;
        try {
            rows.stream(row -> addProcess(job, row));
        } catch (IOException e) {
            damage.accept(String.valueOf(e.getMessage()));
            unreadable = Objects.requireNonNullElse(record.processes(), 0L) - (processCount - before);
        }
        addJob(job);
        return Math.max(0, unreadable);
    }

    private void addProcess(KeyedRecord job, ProcessRow process) {
        processCount++;
        processes.add(new Part<>(job, process));
        if (processes.size() >= rowsPerBlock) {
            send(Tables.PROCESSES, processes);
        }
    }

    private void addJob(KeyedRecord job) {
        NodeRecord record = job.record();
        jobs.add(job);
        record.steps().forEach(step -> steps.add(new Part<>(job, step)));
        record.commands().forEach(command -> commands.add(new Part<>(job, command)));
        Timeline timeline = record.timeline();
        timelinePoints += timeline == null
                ? 0
                : timeline.usedBytes().size() * (2L + timeline.commands().size());
    }

    /** Whether the jobs take about as much heap as a block of processes does. */
    boolean isFull() {
        return 4L * (jobs.size() + steps.size() + commands.size()) + timelinePoints / 10 >= rowsPerBlock;
    }

    /** Returns when every row so far is stored or rejected. */
    void flush() {
        send(Tables.PROCESSES, processes);
        send(Tables.COMMANDS, commands);
        send(Tables.STEPS, steps);
        send(Tables.JOBS, jobs);
        timelinePoints = 0;
    }

    private <R> void send(Table<R> table, List<R> rows) {
        try {
            inserter.insert(table, rows);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        rows.clear();
    }
}
