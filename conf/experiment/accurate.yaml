# @package _global_
# More modes, knots and steps, for about six times the time.
k: 12
steps: 1800
shape:
  knots: 160
  hidden: [32]
