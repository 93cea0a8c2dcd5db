# One additive Gaussian. k is ignored.
name: pnam
