"""The recipe: planning, choosing, distilling and calibrating."""
