# Curves add up to the mean.
name: gaussian
