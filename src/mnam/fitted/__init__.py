"""The fitted model, its file and its output columns."""
