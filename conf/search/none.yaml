# @package _global_
# No search: -m runs a grid.
defaults:
  - override /hydra/sweeper: grid
