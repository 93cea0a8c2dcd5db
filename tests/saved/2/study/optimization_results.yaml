name: optuna
best_params:
  learning_rate: 0.09402060696595743
  shape.smoothness: 0.9054151786458536
  regularizer.mean_error: 5.863224918819803
  regularizer.sparsity: 0.00018153323767577202
best_value: 93.14834085183789
best_trial: 1
objectives:
- crps
