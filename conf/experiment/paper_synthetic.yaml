# @package _global_
# The four-curve data of Table 4. The paper gives no penalties for it, so there are none.
defaults:
  - paper
  - override /data: synthetic

# One knot for each value of x1, since sin 4x needs them.
shape:
  knots: 126
