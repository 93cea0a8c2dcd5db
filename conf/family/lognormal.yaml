# For amounts of 0 or more. Curves multiply the mean.
name: lognormal
