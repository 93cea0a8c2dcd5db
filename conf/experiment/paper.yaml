# @package _global_
# The paper's method, on any table, with none of mnam's additions. docs/paper.md lists what still differs.
defaults:
  - override /family: gaussian

family:
  exact: false
  balance: false
keep_together: false
algorithm: ht
spare_modes: 0
predictor: ensemble
k: 4
members: 20
folds: 5
learning_rate: 0.01
gate_weight: 1.0
model:
  grid: 4
gate:
  name: additive
shape:
  name: relu
  hidden: [64, 64, 32]
  knots: 32
  smoothness: 0.0
regularizer:
  mean_error: 0.0
  sparsity: 0.0
trainer:
  schedule: decay
  decay: 0.995
  epochs: 1000
  patience: 100
  batch_size: 0.25  # of the training rows, and so as large as a test fold
  variance_floor: 1.0e-6
