# Run with: promtool test rules rules-test.yml
rule_files:
  - recording-rules.yml
  - alert-rules.yml
evaluation_interval: 1m

tests:
  - name: only the running job that can be blamed wastes memory
    interval: 1m
    input_series:
      # Job 1 asked for 32 GiB on each of two nodes, and peaked at 2 GiB on each.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="1",user="ada",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="1"}', values: 1+0x70}
      - {series: 'jobtally_job_memory_requested_bytes{cluster="c",instance="n1",jobid="1"}', values: 34359738368+0x70}
      - {series: 'jobtally_job_memory_peak_bytes{cluster="c",instance="n1",jobid="1"}', values: 2147483648+0x70}
      - {series: 'jobtally_job_memory_wasted_byte_seconds{cluster="c",instance="n1",jobid="1"}', values: 0+1x70}
      - {series: 'jobtally_job_info{cluster="c",instance="n2",jobid="1",user="ada",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n2",jobid="1"}', values: 1+0x70}
      - {series: 'jobtally_job_memory_requested_bytes{cluster="c",instance="n2",jobid="1"}', values: 34359738368+0x70}
      - {series: 'jobtally_job_memory_peak_bytes{cluster="c",instance="n2",jobid="1"}', values: 2147483648+0x70}
      - {series: 'jobtally_job_memory_wasted_byte_seconds{cluster="c",instance="n2",jobid="1"}', values: 0+1x70}
      # Job 2 leaves 32 GiB unused, but needs half of its request.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="2",user="bo",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="2"}', values: 1+0x70}
      - {series: 'jobtally_job_memory_requested_bytes{cluster="c",instance="n1",jobid="2"}', values: 68719476736+0x70}
      - {series: 'jobtally_job_memory_peak_bytes{cluster="c",instance="n1",jobid="2"}', values: 34359738368+0x70}
      - {series: 'jobtally_job_memory_wasted_byte_seconds{cluster="c",instance="n1",jobid="2"}', values: 0+1x70}
      # Job 3 was given a whole node, so it has no waste series.
      - {series: 'jobtally_job_info{cluster="c",instance="n3",jobid="3",user="cy",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n3",jobid="3"}', values: 1+0x70}
      - {series: 'jobtally_job_memory_requested_bytes{cluster="c",instance="n3",jobid="3"}', values: 68719476736+0x70}
      - {series: 'jobtally_job_memory_peak_bytes{cluster="c",instance="n3",jobid="3"}', values: 1073741824+0x70}
      # Job 4 has ended.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="4",user="di",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="4"}', values: 0+0x70}
      - {series: 'jobtally_job_memory_requested_bytes{cluster="c",instance="n1",jobid="4"}', values: 68719476736+0x70}
      - {series: 'jobtally_job_memory_peak_bytes{cluster="c",instance="n1",jobid="4"}', values: 1073741824+0x70}
      - {series: 'jobtally_job_memory_wasted_byte_seconds{cluster="c",instance="n1",jobid="4"}', values: 9+0x70}
    promql_expr_test:
      - expr: jobid:jobtally_job_memory_unused_bytes:sum
        eval_time: 5m
        exp_samples:
          - labels: 'jobid:jobtally_job_memory_unused_bytes:sum{cluster="c",jobid="1",user="ada",account="lab"}'
            value: 64424509440
          - labels: 'jobid:jobtally_job_memory_unused_bytes:sum{cluster="c",jobid="2",user="bo",account="lab"}'
            value: 34359738368
    alert_rule_test:
      - {alertname: JobWastesMemory, eval_time: 50m, exp_alerts: []}
      - alertname: JobWastesMemory
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: info, cluster: c, jobid: "1", user: ada, account: lab}
            exp_annotations:
              summary: "Job 1 has left 60GiB of its request unused for an hour"
              description: "For advice, run: jobtally report 1"

  - name: a loss alerts for ten minutes
    interval: 1m
    input_series:
      - {series: 'jobtally_records_lost_total{node="n1"}', values: 0+0x4 12+0x30}
      - {series: 'jobtally_records_lost_total{node="n2"}', values: 7+0x35}
    alert_rule_test:
      - alertname: JobtallyRecordsLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, node: n1}
            exp_annotations:
              summary: "The kernel dropped exit records on n1"
              description: "The jobs on the CPUs concerned are marked incomplete."
      - {alertname: JobtallyRecordsLost, eval_time: 20m, exp_alerts: []}

  - name: an agent is down, which a restart is not
    interval: 1m
    input_series:
      - {series: 'up{job="jobtally",node="n1"}', values: 1 1 0+0x10}
      - {series: 'up{job="jobtally",node="n2"}', values: 1+0x7 0 0 1+0x3}
    alert_rule_test:
      - alertname: JobtallyAgentDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, job: jobtally, node: n1}
            exp_annotations:
              summary: "The jobtally agent on n1 does not answer"
              description: "Jobs there are not being accounted. On the node, run: jobtally doctor"

  - name: rates add up over nodes, and GPUs join on jobid
    interval: 1m
    input_series:
      - {series: 'jobtally_job_cpu_seconds_total{cluster="c",instance="n1",jobid="1"}', values: 0+120x10}
      - {series: 'jobtally_job_cpu_seconds_total{cluster="c",instance="n2",jobid="1"}', values: 0+60x10}
      - {series: 'jobtally_node_command_cpu_seconds_total{cluster="c",instance="n1",command="R"}', values: 0+30x10}
      - {series: 'jobtally_node_command_wasted_byte_seconds_total{cluster="c",instance="n1",command="R"}', values: 0+600x10}
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="1",user="ada",account="lab"}', values: 1+0x10}
      - {series: 'jobtally_job_info{cluster="c",instance="n2",jobid="1",user="ada",account="lab"}', values: 1+0x10}
      - {series: 'nvidia_gpu_duty_cycle{cluster="c",instance="n1:9445",jobid="1"}', values: 90+0x10}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c",instance="n2:9400",jobid="1"}', values: 10+0x10}
    promql_expr_test:
      - expr: jobid:jobtally_job_cpu_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'jobid:jobtally_job_cpu_seconds:rate5m{cluster="c",jobid="1"}', value: 3}
      - expr: command:jobtally_node_command_cpu_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'command:jobtally_node_command_cpu_seconds:rate5m{cluster="c",command="R"}', value: 0.5}
      - expr: command:jobtally_node_command_wasted_byte_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'command:jobtally_node_command_wasted_byte_seconds:rate5m{cluster="c",command="R"}', value: 10}
      - expr: jobid:nvidia_gpu_duty_cycle:avg
        eval_time: 10m
        exp_samples:
          - {labels: 'jobid:nvidia_gpu_duty_cycle:avg{cluster="c",jobid="1",user="ada",account="lab"}', value: 50}

  - name: jobs wait for long, which a steady stream of copies is not, and jobs are dropped
    interval: 1m
    input_series:
      - {series: 'jobtally_clickhouse_failing{node="n1"}', values: 1+0x40}
      - {series: 'jobtally_store_unsaved_jobs{node="n1"}', values: 2+0x40}
      - {series: 'jobtally_archive_waiting_jobs{node="n2"}', values: 1+0x40}
      - {series: 'jobtally_archive_jobs_total{node="n2"}', values: 0+5x40}
      - {series: 'jobtally_archive_waiting_jobs{node="n3"}', values: 1+0x40}
      - {series: 'jobtally_archive_jobs_total{node="n3"}', values: 7+0x40}
      - {series: 'jobtally_store_dropped_jobs_total{node="n1"}', values: 0+0x40}
      - {series: 'jobtally_clickhouse_dropped_jobs_total{node="n1"}', values: 0+0x30 4+0x9}
    alert_rule_test:
      - alertname: JobtallyJobsWait
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, node: n1}
            exp_annotations:
              summary: "Ended jobs on n1 cannot be stored or sent"
              description: "They wait, within a bound. The agent's log has the cause."
          - exp_labels: {severity: warning, node: n3}
            exp_annotations:
              summary: "Ended jobs on n3 cannot be stored or sent"
              description: "They wait, within a bound. The agent's log has the cause."
      - {alertname: JobtallyJobsDropped, eval_time: 29m, exp_alerts: []}
      - alertname: JobtallyJobsDropped
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, node: n1}
            exp_annotations:
              summary: "The agent on n1 gave up records or rows of ended jobs"
              description: "The agent's log says where and why."

  - name: a counter that falls a little at a restart is no burst of CPU time
    interval: 1m
    input_series:
      - {series: 'jobtally_job_cpu_seconds_total{cluster="c",instance="n1",jobid="1"}', values: 100000+60x9 100500+60x20}
      - {series: 'process_start_time_seconds{job="jobtally",instance="n1"}', values: 1+0x9 2+0x20}
    promql_expr_test:
      - {expr: 'jobid:jobtally_job_cpu_seconds:rate5m', eval_time: 12m, exp_samples: []}
      - expr: round(jobid:jobtally_job_cpu_seconds:rate5m)
        eval_time: 20m
        exp_samples:
          - {labels: '{cluster="c",jobid="1"}', value: 1}

  - name: only a GPU that a running job holds alone and leaves idle raises an alert
    interval: 1m
    input_series:
      # Job 1 keeps one of its three GPUs busy.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="1",user="ada",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="1"}', values: 1+0x70}
      - {series: 'jobtally_job_gpu_busy_seconds_total{cluster="c",instance="n1",jobid="1",gpu="0"}', values: 0+54x70}
      - {series: 'jobtally_job_gpu_idle_seconds_total{cluster="c",instance="n1",jobid="1",gpu="0"}', values: 0+6x70}
      - {series: 'jobtally_job_gpu_busy_seconds_total{cluster="c",instance="n1",jobid="1",gpu="1"}', values: 0+0x70}
      - {series: 'jobtally_job_gpu_idle_seconds_total{cluster="c",instance="n1",jobid="1",gpu="1"}', values: 0+60x70}
      - {series: 'jobtally_job_gpu_busy_seconds_total{cluster="c",instance="n1",jobid="1",gpu="2"}', values: 9+0x70}
      - {series: 'jobtally_job_gpu_idle_seconds_total{cluster="c",instance="n1",jobid="1",gpu="2"}', values: 0+60x70}
      # Job 2 shares its GPU, so it has no idle time.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="2",user="ada",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="2"}', values: 1+0x70}
      - {series: 'jobtally_job_gpu_busy_seconds_total{cluster="c",instance="n1",jobid="2",gpu="3"}', values: 0+0x70}
      # Job 3 has ended.
      - {series: 'jobtally_job_info{cluster="c",instance="n1",jobid="3",user="ada",account="lab"}', values: 1+0x70}
      - {series: 'jobtally_job_running{cluster="c",instance="n1",jobid="3"}', values: 0+0x70}
      - {series: 'jobtally_job_gpu_busy_seconds_total{cluster="c",instance="n1",jobid="3",gpu="4"}', values: 0+0x70}
      - {series: 'jobtally_job_gpu_idle_seconds_total{cluster="c",instance="n1",jobid="3",gpu="4"}', values: 60+0x70}
    alert_rule_test:
      - {alertname: JobLeavesGpusIdle, eval_time: 55m, exp_alerts: []}
      - alertname: JobLeavesGpusIdle
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: info, cluster: c, jobid: "1", user: ada, account: lab}
            exp_annotations:
              summary: "Job 1 has left 2 of its GPUs idle for an hour"
              description: "For the command that holds them, run: jobtally report 1"
