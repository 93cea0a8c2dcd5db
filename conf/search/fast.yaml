# @package _global_
# What matters for the default model.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      learning_rate: tag(log, interval(0.01, 0.1))
      steps: tag(log, int(interval(150, 1500)))
      shape.smoothness: interval(0, 2.5)
      regularizer.mean_error: interval(0, 6)
      regularizer.sparsity: tag(log, interval(1e-4, 3e-2))
