name: optuna
best_params:
  learning_rate: 0.035
  shape.smoothness: 0.4
  regularizer.mean_error: 2.0
  regularizer.sparsity: 0.0
best_value: 35.983756869317006
best_trial: 0
objectives:
- crps
