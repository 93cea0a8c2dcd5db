# docs/sweeps.md explains each key.
defaults:
  - sampler: gp
  - _self_

_target_: hydra_plugins.mnam_sweepers.OptunaSweeper
_convert_: all
_recursive_: false
params: {}
n_trials: 30
n_jobs: null
objectives: [fit]
direction: minimize
trial_members: 5
storage: null
study_name: null
