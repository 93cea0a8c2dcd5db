# @package _global_
# The trade-off between fit and concurvity.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    n_trials: 16
    objectives: [fit, concurvity]
    params:
      regularizer.concurvity: tag(log, interval(0.01, 30))
