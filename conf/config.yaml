# `settings` is built from the dataclasses in mnam/config/settings.py, which hold every default.
# A group's files say only how a choice differs from those.
defaults:
  - settings
  - _self_
  - data: california
  - model: null
  - family: null
  - gate: null
  - shape: null
  - regularizer: null
  - trainer: null
  - logger: null
  - search: none
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# Hydra writes nothing of its own, so that a refused run leaves its folder as it was.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}
