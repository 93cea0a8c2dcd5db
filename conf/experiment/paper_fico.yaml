# @package _global_
# The paper's Table 5 for FICO.
defaults:
  - paper
  - override /data: fico

k: 1
learning_rate: 0.05
gate_weight: 0.7762
regularizer:
  weight_decay: 1.0e-6
  output_penalty: 0.0166
# Half the knots, for 20 numeric features that are mostly small counts.
shape:
  knots: 16
