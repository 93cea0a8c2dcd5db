"""One file per likelihood, and the one mixture."""
