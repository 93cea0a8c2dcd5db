"""Fitting an ensemble, choosing its modes, and distilling the glass box."""
