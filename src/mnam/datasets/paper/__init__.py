"""Loaders for the data sets of the MNAM paper. docs/paper.md gives each recipe, and what is inferred."""
