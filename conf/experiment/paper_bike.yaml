# @package _global_
# The paper's Table 5 for BIKE.
defaults:
  - paper
  - override /data: bike

k: 6
learning_rate: 0.01172
gate_weight: 0.3537
regularizer:
  weight_decay: 9.1022e-5
  output_penalty: 0.09256
folds: 3
trainer:
  batch_size: 0.5
