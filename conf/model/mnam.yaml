# A mixture of k additive modes.
name: mnam
