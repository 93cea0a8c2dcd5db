# Bayesian optimisation with a Gaussian process.
_target_: optuna.samplers.GPSampler
seed: null
n_startup_trials: 8
