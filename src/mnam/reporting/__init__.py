"""Figures, the HTML report, comparison tables and W&B."""
