"""Curves, contributions, importances and diagnostics."""
