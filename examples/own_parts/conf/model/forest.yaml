_target_: sklearn.ensemble.RandomForestRegressor
n_estimators: 20
random_state: ${seed}
