# @package _global_
# More modes, knots and steps, at several times the cost.
k: 12
steps: 1800
shape:
  knots: 160
  hidden: [32]
