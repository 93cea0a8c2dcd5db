# @package _global_
# What the MNAM paper tunes. It gives no ranges, so these are ours.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      learning_rate: tag(log, interval(1e-3, 0.1))
      regularizer.weight_decay: tag(log, interval(1e-6, 1e-2))
      regularizer.output_penalty: tag(log, interval(1e-4, 0.1))
      k: int(interval(2, 10))
      gate_weight: tag(log, interval(0.01, 10))
