# Runs a study on a SLURM cluster. docs/running.md explains it.

default-resources:
  # Your cluster. Remove the # before what applies.
  # slurm_account: my_account
  # slurm_partition: cpu    # without it, the cluster's default partition
  # gpu_partition: gpu      # with it, networks train on GPUs; nothing else goes there
  # gpu_type: a100          # without it, any GPU
  max_runtime: 1440         # minutes; no job asks for more
  max_mem_mb: 64000

jobs: 100                   # in the queue at once
retries: 2                  # each with twice the time or memory; a search goes on where it stopped

executor: slurm
keep-going: true
latency-wait: 60
max-jobs-per-timespan: 50/10s
local-cores: 2              # for the short jobs, which run where Snakemake does
