# Algorithms 2 and 3 and nothing else.
mean_error: 0.0
