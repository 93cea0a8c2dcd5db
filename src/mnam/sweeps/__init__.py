"""Grids, searches and launchers."""
