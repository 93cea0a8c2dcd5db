"""One file per likelihood, and the one mixture."""

from mnam.families.family import Family

__all__ = ["Family"]
