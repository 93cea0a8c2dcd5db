"""Axes, terms, and where rows fall among their knots and levels."""
