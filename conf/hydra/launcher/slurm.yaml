# One Slurm job per run or trial. Add your site's hydra.launcher.partition and hydra.launcher.account.
defaults:
  - submitit_slurm
  - _self_

name: mnam
cpus_per_task: 4
mem_gb: 8
timeout_min: 60
# A job that runs out of time is requeued, and continues from its finished folds.
max_num_timeout: 10
array_parallelism: 64
