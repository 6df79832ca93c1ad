package org.jobtally.server;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jobtally.collect.Collector;
import org.jobtally.scheduler.SchedulerJobs;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.Sensors;
import org.jobtally.server.http.HttpServer;
import org.jobtally.server.metrics.Health;
import org.jobtally.store.archive.Archive;
import org.jobtally.store.clickhouse.ClickHouseExport;
import org.jobtally.store.local.Recorder;

/** The parts' counters under their metric names. */
final class PartHealth {
    private final List<Health> figures = new CopyOnWriteArrayList<>();

    List<Health> figures() {
        return figures;
    }

    void remove(String namePrefix) {
        figures.removeIf(figure -> figure.name().startsWith("jobtally_" + namePrefix));
    }

    void of(HttpServer server) {
        add(
                "http_refused_connections_total",
                "Connections turned away at a limit.",
                () -> server,
                HttpServer::refusedConnections);
    }

    void of(Collector collector) {
        Supplier<Collector.Counters> now = collector::counters;
        add("records_received_total", "Exit records from the kernel, of jobs or not.", now, c -> c.received());
        add(
                "records_lost_total",
                "Exit records that the kernel dropped or the agent could not use.",
                now,
                c -> c.lost());
        add("records_ambiguous_total", "Exit records that fit more than one job.", now, c -> c.ambiguous());
        add(
                "process_events_lost_total",
                "Fork, exec and exit events that the kernel dropped.",
                now,
                c -> c.processEventsLost());
        add("followed_processes", "Live processes whose lineage is held.", now, c -> c.followed());
    }

    void of(Sensors sensors) {
        for (Sensor.Type type : sensors.types()) {
            figures.add(new Health(
                    "jobtally_sensor_failures_total",
                    "Jobs and steps for which a sensor failed, so that its figures are unknown.",
                    Map.of("sensor", type.name()),
                    () -> sensors.failures(type.name())));
        }
    }

    void of(SchedulerJobs scheduler) {
        Supplier<SchedulerJobs.Counters> now = scheduler::counters;
        add("hook_failures_total", "Site hooks that failed or timed out.", now, c -> c.hookFailures());
        add("cgroup_skipped_directories_total", "Directories that fit no layout.", now, c -> c.skippedDirectories());
        add(
                "cgroup_unwatched_directories_total",
                "Directories that could not be watched.",
                now,
                c -> c.unwatchedDirectories());
        add(
                "cgroup_watch_overflows_total",
                "Times that the kernel's watch queue overflowed.",
                now,
                c -> c.watchOverflows());
        add("missed_jobs_total", "Jobs that came and went unseen, and have no record.", now, c -> c.missedJobs());
    }

    void of(Recorder recorder) {
        Supplier<Recorder.Counters> now = recorder::counters;
        add("store_jobs_total", "Ended jobs written to the state directory.", now, c -> c.storedJobs());
        add("store_unsaved_jobs", "Ended jobs that wait in memory for the disk.", now, c -> c.unsavedJobs());
        add("store_dropped_jobs_total", "Ended jobs given up, since too many waited.", now, c -> c.droppedJobs());
        add("store_write_failures_total", "Writes in the state directory that failed.", now, c -> c.writeFailures());
        add("store_lost_rows_total", "Process rows that were not written.", now, c -> c.lostRows());
        add("store_damaged_files", "Files set aside at start-up.", now, c -> c.damagedFiles());
        add("store_waiting_writes", "The depth of the disk's queue.", now, c -> c.waitingWrites());
        add("store_bytes", "The disk space of ended jobs.", now, c -> c.storeBytes());
    }

    void of(Archive archive) {
        Supplier<Archive.Counters> now = archive::counters;
        add("archive_waiting_jobs", "Records that the archive still lacks.", now, c -> c.waiting());
        add("archive_jobs_total", "Records copied to the archive.", now, c -> c.published());
        add("archive_failures_total", "Copies that failed, to be tried again.", now, c -> c.failures());
        add("archive_dropped_jobs_total", "Records that expired before they could be copied.", now, c -> c.dropped());
    }

    void of(ClickHouseExport export) {
        Supplier<ClickHouseExport.Counters> now = export::counters;
        add(
                "clickhouse_failing",
                "1 while sending fails; the log has the cause.",
                now,
                c -> c.problem() == null ? 0 : 1);
        add("clickhouse_spool_jobs", "Jobs that wait in the spool.", now, c -> c.spoolJobs());
        add("clickhouse_spool_bytes", "The spool's size.", now, c -> c.spoolBytes());
        add("clickhouse_sent_jobs_total", "Jobs that the server acknowledged.", now, c -> c.sentJobs());
        add("clickhouse_sent_rows_total", "Process rows that the server acknowledged.", now, c -> c.sentProcessRows());
        add("clickhouse_dropped_jobs_total", "Jobs dropped from a full spool.", now, c -> c.droppedJobs());
        add(
                "clickhouse_dropped_rows_total",
                "Process rows dropped from a full spool.",
                now,
                c -> c.droppedProcessRows());
        add("clickhouse_rejected_rows_total", "Rows that the server refused.", now, c -> c.rejectedRows());
        add("clickhouse_failures_total", "Sends that failed, to be tried again.", now, c -> c.failures());
    }

    private <T> void add(String name, String help, Supplier<T> counters, ToDoubleFunction<T> figure) {
        figures.add(new Health("jobtally_" + name, help, () -> figure.applyAsDouble(counters.get())));
    }
}
