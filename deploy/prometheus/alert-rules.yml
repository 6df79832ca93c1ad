groups:
  - name: jobtally-alerts
    rules:
      - alert: JobWastesMemory
        expr: >
          jobid:jobtally_job_memory_unused_bytes:sum > 16 * 1024 ^ 3
          and on (cluster, jobid)
          jobid:jobtally_job_memory_peak_bytes:sum / jobid:jobtally_job_memory_requested_bytes:sum < 0.3
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Job {{ $labels.jobid }} has left {{ $value | humanize1024 }}B of its request unused for an hour"
          description: "For advice, run: jobtally report {{ $labels.jobid }}"
      - alert: JobLeavesGpusIdle
        expr: >
          count by (cluster, jobid, user, account) (
            jobid_gpu:jobtally_job_gpu_idle_seconds:rate5m
            and on (instance, jobid, gpu) rate(jobtally_job_gpu_busy_seconds_total[5m]) < 0.01
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Job {{ $labels.jobid }} has left {{ $value }} of its GPUs idle for an hour"
          description: "For the command that holds them, run: jobtally report {{ $labels.jobid }}"
      - alert: JobtallyRecordsLost
        expr: increase(jobtally_records_lost_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The kernel dropped exit records on {{ $labels.node }}"
          description: "The jobs on the CPUs concerned are marked incomplete."
      - alert: JobtallyAgentDown
        expr: up{job="jobtally"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The jobtally agent on {{ $labels.node }} does not answer"
          description: "Jobs there are not being accounted. On the node, run: jobtally doctor"
      - alert: JobtallyJobsWait
        expr: >
          jobtally_store_unsaved_jobs > 0 or jobtally_clickhouse_failing == 1
          or (jobtally_archive_waiting_jobs > 0 and increase(jobtally_archive_jobs_total[30m]) == 0)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Ended jobs on {{ $labels.node }} cannot be stored or sent"
          description: "They wait, within a bound. The agent's log has the cause."
      - alert: JobtallyJobsDropped
        expr: >
          increase(jobtally_store_dropped_jobs_total[1h]) > 0 or increase(jobtally_archive_dropped_jobs_total[1h]) > 0
          or increase(jobtally_clickhouse_dropped_jobs_total[1h]) > 0
          or increase(jobtally_clickhouse_rejected_rows_total[1h]) > 0
          or increase(jobtally_clickhouse_dropped_rows_total[1h]) > 0 or increase(jobtally_store_lost_rows_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.node }} gave up records or rows of ended jobs"
          description: "The agent's log says where and why."
