# Ridge regression, or under a log link a Poisson GLM.
name: linear
