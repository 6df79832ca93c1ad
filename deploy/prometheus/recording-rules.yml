groups:
  - name: jobtally
    rules:
      # What a running job has never needed of its request, per node. Only jobs that can be blamed have a waste
      # series, which leaves out those that were given a whole node.
      - record: jobid_node:jobtally_job_memory_unused_bytes:clamped
        expr: >
          clamp_min(jobtally_job_memory_requested_bytes - jobtally_job_memory_peak_bytes, 0)
          and jobtally_job_running == 1
          and jobtally_job_memory_wasted_byte_seconds
      - record: jobid:jobtally_job_memory_unused_bytes:sum
        expr: >
          sum by (cluster, jobid, user, account) (
            jobid_node:jobtally_job_memory_unused_bytes:clamped
            * on (instance, jobid) group_left (user, account) jobtally_job_info
          )
      - record: jobid:jobtally_job_memory_requested_bytes:sum
        expr: sum by (cluster, jobid) (jobtally_job_memory_requested_bytes and jobtally_job_running > 0)
      - record: jobid:jobtally_job_memory_peak_bytes:sum
        expr: sum by (cluster, jobid) (jobtally_job_memory_peak_bytes and jobtally_job_running > 0)
      # A restarted agent may know a little less of a job, and rate() would take that fall for a reset.
      - record: jobid:jobtally_job_cpu_seconds:rate5m
        expr: >
          sum by (cluster, jobid) (
            rate(jobtally_job_cpu_seconds_total[5m])
            unless on (instance) changes(process_start_time_seconds{job="jobtally"}[5m]) > 0
          )
      - record: command:jobtally_node_command_cpu_seconds:rate5m
        expr: sum by (cluster, command) (rate(jobtally_node_command_cpu_seconds_total[5m]))
      # Byte-seconds a second are bytes: the memory that lies unused under each command.
      - record: command:jobtally_node_command_wasted_byte_seconds:rate5m
        expr: sum by (cluster, command) (rate(jobtally_node_command_wasted_byte_seconds_total[5m]))
      # From 0 to 1, for each GPU that a running job has to itself.
      - record: jobid_gpu:jobtally_job_gpu_idle_seconds:rate5m
        expr: >
          (
            rate(jobtally_job_gpu_idle_seconds_total[5m])
            and on (instance, jobid) jobtally_job_running == 1
            unless on (instance) changes(process_start_time_seconds{job="jobtally"}[5m]) > 0
          ) * on (instance, jobid) group_left (user, account) jobtally_job_info
      # The join with a GPU exporter that labels its series with jobid. Without one, this records nothing.
      - record: jobid:nvidia_gpu_duty_cycle:avg
        expr: >
          avg by (cluster, jobid) (nvidia_gpu_duty_cycle or DCGM_FI_DEV_GPU_UTIL)
          * on (cluster, jobid) group_left (user, account)
          topk by (cluster, jobid) (1, jobtally_job_info)
