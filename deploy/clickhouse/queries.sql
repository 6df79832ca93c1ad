-- Queries to start from. Each runs on ClickHouse 18.16 and on current servers.
--
-- Always read with FINAL: without it, a row that was sent twice counts twice until the server merges it.
-- `jobs` has a row for each job and node, so count jobs with uniqExact(attempt_id).
-- Find one job by job_key. Bound time by `end` in `jobs` and by job_end elsewhere, so that old partitions are skipped.

-- Memory requested and needed, by partition
-- Jobs that were given whole nodes did not choose their memory, and are left out.
SELECT partition,
    round(sum(memory_requested_bytes * elapsed_seconds) / 3600 / 1073741824) AS requested_gib_hours,
    round(sum(memory_peak_bytes * elapsed_seconds) / 3600 / 1073741824) AS peak_gib_hours
FROM jobtally.jobs FINAL
WHERE end > now() - INTERVAL 30 DAY AND whole_node = 0
    AND isNotNull(memory_requested_bytes) AND isNotNull(memory_peak_bytes)
GROUP BY partition
ORDER BY requested_gib_hours DESC;

-- Users whose jobs run out of memory
SELECT user, uniqExact(attempt_id) AS jobs_killed
FROM jobtally.jobs FINAL
WHERE end > now() - INTERVAL 7 DAY AND outcome = 'out_of_memory'
GROUP BY user
ORDER BY jobs_killed DESC
LIMIT 20;

-- CPU efficiency, by account
SELECT account,
    round(sum(cpu_allocated * elapsed_seconds) / 3600) AS allocated_cpu_hours,
    round(100 * sum(cpu_seconds) / sum(cpu_allocated * elapsed_seconds)) AS percent_used
FROM jobtally.jobs FINAL
WHERE end > now() - INTERVAL 30 DAY AND isNotNull(cpu_allocated) AND isNotNull(cpu_seconds)
GROUP BY account
ORDER BY allocated_cpu_hours DESC;

-- The software that the cluster runs
SELECT command, round(sum(cpu_seconds) / 3600) AS cpu_hours, uniqExact(uid) AS users
FROM jobtally.commands FINAL
WHERE job_end > now() - INTERVAL 30 DAY
GROUP BY command
ORDER BY cpu_hours DESC
LIMIT 20;

-- The scripts behind an interpreter
SELECT script, count() AS runs, formatReadableSize(max(peak_rss_bytes)) AS largest
FROM jobtally.processes FINAL
WHERE job_end > now() - INTERVAL 7 DAY AND command = 'python' AND isNotNull(script)
GROUP BY script
ORDER BY runs DESC
LIMIT 20;

-- Jobs that start the most processes
SELECT any(job_id) AS job, any(user) AS owner, sum(processes) AS started
FROM jobtally.jobs FINAL
WHERE end > now() - INTERVAL 1 DAY
GROUP BY attempt_id
ORDER BY started DESC
LIMIT 20;

-- Nodes on which programs crash
-- Signals 4, 7 and 11 are SIGILL, SIGBUS and SIGSEGV. Many users' crashes on one node suggest bad hardware.
SELECT node, count() AS crashes, uniqExact(uid) AS users
FROM jobtally.processes FINAL
WHERE job_end > now() - INTERVAL 7 DAY AND ifNull(signal, 0) IN (4, 7, 11)
GROUP BY node
ORDER BY users DESC, crashes DESC
LIMIT 20;

-- One job's largest processes
SELECT node, pid, command, script, start, elapsed_seconds, formatReadableSize(peak_rss_bytes) AS peak
FROM jobtally.processes FINAL
WHERE job_key = '4211'
ORDER BY peak_rss_bytes DESC
LIMIT 20;

-- One job's steps
SELECT step, count() AS nodes, sum(cpu_seconds) AS cpu, max(memory_peak_bytes) AS fullest_node_bytes
FROM jobtally.steps FINAL
WHERE job_key = '4211'
GROUP BY attempt_id, step
ORDER BY step;

-- Nodes with incomplete records
SELECT node, arrayJoin(incomplete_reasons) AS reason, count() AS records
FROM jobtally.jobs FINAL
WHERE end > now() - INTERVAL 7 DAY
GROUP BY node, reason
ORDER BY records DESC
LIMIT 20;

-- Disk used
-- This needs `GRANT SELECT ON system.parts`.
SELECT table, sum(rows) AS stored_rows, round(sum(bytes_on_disk) / sum(rows), 1) AS bytes_per_row
FROM system.parts
WHERE active AND database = 'jobtally'
GROUP BY table
ORDER BY table;
