"""Neural additive models and their mixtures."""
