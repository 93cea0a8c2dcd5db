"""Bundled and generated tables, and the paper's."""
