# @package _global_
# The paper's Table 5 for ACS Travel.
defaults:
  - paper
  - override /data: acs_travel

k: 4
learning_rate: 0.01894
gate_weight: 0.3634
regularizer:
  weight_decay: 9.3377e-5
  output_penalty: 0.0028
folds: 3
trainer:
  batch_size: 0.5
