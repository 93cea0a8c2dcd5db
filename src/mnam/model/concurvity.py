"""Concurvity (Siems et al. 2023): how far the terms' contributions move together, within each mode."""

from torch import Tensor

from mnam.model.lookup import lookup
from mnam.terms.placement import Placement

FLAT = 1e-8
"""A contribution with under this share of the target's variance is constant, for all purposes."""
MOST_TERMS = 200


def contributions(table: Tensor, terms: Placement) -> Tensor:
    """From a table (table rows, members, k) and `Placement.by_term()` to (members, k, terms, rows)."""
    return lookup(table, terms).permute(2, 3, 1, 0).contiguous()


def correlations(parts: Tensor, weights: Tensor, flat: float = FLAT) -> Tensor:
    """Weighted Pearson correlations, (..., terms, terms), of `parts` (..., terms, rows).

    `weights` are (..., rows). `flat` is added to each variance, so that a constant term is correlated
    with nothing and still has a gradient.
    """
    weights = (weights / weights.sum(dim=-1, keepdim=True).clamp(min=1e-12))[..., None, :]
    centred = (parts - parts @ weights.mT) * weights.sqrt()
    covariance = centred @ centred.mT
    scale = (covariance.diagonal(dim1=-2, dim2=-1) + flat).rsqrt()
    return covariance * scale[..., None] * scale[..., None, :]


def concurvity(parts: Tensor, responsibility: Tensor, flat: float = FLAT) -> Tensor:
    """The mean over pairs of terms of |correlation|, averaged over modes by their share: (members,).

    `parts` is (members, k, terms, rows), and `responsibility` (members, k, rows) weights the rows.
    """
    terms = parts.shape[2]
    by_mode = correlations(parts, responsibility, flat).triu(1).abs().sum(dim=(2, 3))
    shares = responsibility.sum(dim=2)
    pairs = max(terms * (terms - 1) // 2, 1)
    return (by_mode * shares).sum(dim=1) / (pairs * shares.sum(dim=1).clamp(min=1e-12))
