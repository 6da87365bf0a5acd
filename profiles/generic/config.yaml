# Runs a study on a PBS, SGE or LSF cluster. docs/running.md explains it.

default-resources:
  # Your cluster. Remove the # before what applies.
  # partition: workq        # without it, the cluster's default queue
  # gpu_partition: gpu      # with it, networks train on GPUs; nothing else goes there
  max_runtime: 1440         # minutes; no job asks for more
  max_mem_mb: 64000

# Keep one of these, and add your account to it. {queue} is -q and a partition, if one is set above,
# and {log} is a file for all that the job prints. The command must print the job's number.

# PBS Pro and OpenPBS
cluster-generic-submit-cmd: >-
  qsub -N samefold {queue} -j oe -o {log} -l walltime=$(({resources.runtime} * 60))
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus=1)
cluster-generic-cancel-cmd: qdel

# SGE. The names smp, h_vmem and gpu differ from site to site.
# cluster-generic-submit-cmd: >-
#   qsub -terse -N samefold {queue} -S /bin/sh -j y -o {log} -pe smp {threads}
#   -l h_rt=$(({resources.runtime} * 60)),h_vmem=$(({resources.mem_mb} / {threads}))M
#   $([ {resources.gpu} = 0 ] || echo -l gpu=1)
# cluster-generic-cancel-cmd: qdel

# LSF
# cluster-generic-submit-cmd: >-
#   bsub -J samefold {queue} -o {log} -W {resources.runtime} -n {threads} -M {resources.mem_mb}MB
#   -R "span[hosts=1] rusage[mem={resources.mem_mb}MB]"
#   $([ {resources.gpu} = 0 ] || echo -gpu num=1) <
# cluster-generic-cancel-cmd: bkill

jobs: 100                   # in the queue at once
retries: 2                  # each with twice the time or memory; a search goes on where it stopped

executor: cluster-generic
keep-going: true
latency-wait: 60
max-jobs-per-timespan: 50/10s
local-cores: 2              # for the short jobs, which run where Snakemake does
