# @package _global_
# The paper's Table 5 for California Housing.
defaults:
  - paper
  - override /data: california

k: 2
learning_rate: 0.009896
gate_weight: 0.6118
regularizer:
  weight_decay: 3.8512e-5
  output_penalty: 0.03363
