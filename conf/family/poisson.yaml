# For counts. Curves multiply the mean.
name: poisson
