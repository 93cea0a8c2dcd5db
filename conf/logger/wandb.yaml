# Weights & Biases, as well as the run's folder. See docs/wandb.md.
name: wandb
