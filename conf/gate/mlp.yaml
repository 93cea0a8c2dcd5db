# A hidden layer over all terms: a little more accurate, and opaque.
name: mlp
