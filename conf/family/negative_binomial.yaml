# For counts that vary more than a Poisson allows. Curves multiply the mean.
name: negative_binomial
