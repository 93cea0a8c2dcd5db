"""File formats in, and atomic writes and printing out."""
