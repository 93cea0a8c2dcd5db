# @package _global_
# The paper's Table 5 for MIMIC-III.
defaults:
  - paper
  - override /data: mimic

k: 2
learning_rate: 0.01805
gate_weight: 0.7214
regularizer:
  weight_decay: 7.0946e-5
  output_penalty: 0.01908
