# @package _global_
# The paper's Table 5 for ACS Income.
defaults:
  - paper
  - override /data: acs_income

k: 4
learning_rate: 0.02873
gate_weight: 0.494
regularizer:
  weight_decay: 9.13e-5
  output_penalty: 0.00167
folds: 3
trainer:
  batch_size: 0.5
