# A mixture of k additive Gaussians.
name: mnam
