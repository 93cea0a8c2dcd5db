"""Measuring a readable model on its training rows: support, bands, agreement, overlap and concurvity."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.fitted.model import Findings
from mnam.model.concurvity import contributions, correlations
from mnam.model.lookup import scatter
from mnam.model.tables import Tables
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement

COMPARED_TERMS = 40
COMPARISON_ROWS = 4000
FOUND = 0.7
"""A member has found a mode if some of its own modes share this much of that mode's rows (Jaccard)."""
BAND_WINDOW = 1 / 8


@dataclass(frozen=True)
class Sample:
    """Training rows, or a random part of them whose `weights` add up to the number of all."""

    rows: Placement
    target: Tensor
    weights: Tensor

    def head(self, count: int) -> "Sample":
        return Sample(self.rows[:count], self.target[:count], self.weights[:count])

    def served(self, tables: Tables) -> Tensor:
        """How much of each row each mode serves: (members, k, rows)."""
        return tables.modes(self.rows).posterior(self.target) * self.weights

    def support(self, tables: Tables) -> Tensor:
        """The rows that each mode of one model serves, at each table row: (table rows, k)."""
        return scatter(self.served(tables)[0].T, self.rows, len(tables.values))


def measure(model: Tables, ensemble: Tables, encoder: Encoder, sample: Sample, by_k: np.ndarray) -> Findings:
    support, few = sample.support(model), sample.head(COMPARISON_ROWS)
    served = few.served(model)[0]
    blend, agreement = _match(served, few.served(ensemble))
    # Each member's own version of each mode's curves: its modes, blended by the rows that they share.
    versions = torch.einsum("tmi,mji->tmj", ensemble.columns["mean"], blend)
    modes = model.modes(sample.rows)
    noises = modes.or_points(modes.family.noise(*modes.parameters), torch.zeros_like)
    noise = _usual(noises[0], sample.served(model)[0], modes.family.is_discrete) / model.likelihood.scale**2
    spread, importances = _member_spread(versions, support * ~model.is_point, encoder)
    band = (spread + noise / (_nearby(support, encoder) + 1)).sqrt()
    compared = importances.mean(dim=0).argsort(descending=True)[:COMPARED_TERMS].sort().values
    terms = few.rows.by_term()[:, compared]
    ranks = contributions(_ranks(encoder)[:, None, None], terms)[0, 0]
    within_modes = correlations(contributions(model.columns["mean"], terms)[0], served)
    shares = support[0] / support[0].sum()
    found = {
        "shares": shares,
        "support": support,
        "band": band,
        "agreement": agreement.masked_fill(model.is_point[0], 1),
        "overlap": _overlap(modes, sample.weights),
        "member_importances": importances,
        "compared": compared,
        "feature_correlation": correlations(ranks, few.weights).abs(),
        "contribution_correlation": (within_modes.abs() * shares[:, None, None]).sum(dim=0),
    }
    return Findings(by_k=by_k, **{name: x.numpy() for name, x in found.items()})


def _usual(noises: Tensor, served: Tensor, is_discrete: bool) -> Tensor:
    """Each mode's average over the rows that it serves. Counts add up their information, not their noise."""
    power = -1 if is_discrete else 1
    return ((served * noises**power).sum(dim=1).clamp(min=1e-30) / served.sum(dim=1).clamp(min=1e-9)) ** power


def _match(served: Tensor, by_members: Tensor) -> tuple[Tensor, Tensor]:
    """How to blend each member's modes into each mode, (members, k, own k), and how many found it, (k,).

    Each of a member's modes is counted towards the mode with which it shares most rows.
    """
    shared = torch.einsum("jr,mir->mji", served, by_members) + 1e-12
    theirs = (shared == shared.amax(dim=1, keepdim=True)).float() @ by_members
    jaccard = torch.minimum(theirs, served).sum(dim=2) / torch.maximum(theirs, served).sum(dim=2).clamp(
        min=1e-9
    )
    purity = shared / shared.sum(dim=1, keepdim=True)
    blend = shared * purity**2
    return blend / blend.sum(dim=2, keepdim=True), (jaccard >= FOUND).float().mean(dim=0)


def _member_spread(versions: Tensor, support: Tensor, encoder: Encoder) -> tuple[Tensor, Tensor]:
    """The variance over members of the centred curves (table rows, k), and importances (members, terms)."""
    spread, importances = torch.zeros_like(support), versions.new_zeros(versions.shape[1], len(encoder.terms))
    for index in range(len(encoder.terms)):
        rows = encoder.rows(index)
        weights = support[rows, None]
        curves = versions[rows] - (versions[rows] * weights).sum(dim=0) / weights.sum(dim=0).clamp(min=1e-9)
        spread[rows] = curves.var(dim=1, correction=0)
        importances[:, index] = (curves.abs() * weights).sum(dim=(0, 2)) / weights.sum()
    return spread, importances


def _nearby(support: Tensor, encoder: Encoder) -> Tensor:
    """The rows that inform a table row: its own, and for a knot those of its neighbours."""
    nearby = support.clone()
    for term, offset in zip(encoder.terms, encoder.offsets.tolist(), strict=False):
        if reach := round(BAND_WINDOW * len(term.axis.knots) / 2):
            knots = slice(offset, offset + len(term.axis.knots))
            window = torch.nn.functional.avg_pool1d(support[knots].T, 2 * reach + 1, 1, reach)
            nearby[knots] = window.T * (2 * reach + 1)
    return nearby


def _ranks(encoder: Encoder) -> Tensor:
    """A table of each knot's rank among the training rows. Labels have no order, and stay flat."""
    ranks = torch.zeros(int(encoder.offsets[-1]))
    for term, offset in zip(encoder.terms, encoder.offsets.tolist(), strict=False):
        if term.axis.is_ordered:
            counts = torch.tensor(term.counts[: term.axis.missing_row])
            ranks[offset : offset + len(counts)] = (counts.cumsum(0) - counts / 2) / counts.sum() - 0.5
    return ranks


def _overlap(modes: Mixture, weights: Tensor) -> Tensor:
    """2 Phi(-|distance| / (sd + sd')) for each pair of modes, over the rows where both are in play.

    Distances and deviations are on the link's scale.
    That is the chance of taking a row of one mode for the other, times two. Modes that only share
    out a skewed noise, or that meet along an interaction, overlap just where the gate hesitates.
    """
    link, odds = modes.family.link_function, modes.weights[0]
    means = modes.or_points(modes.parameters[0], lambda x: torch.from_numpy(link.of(x.numpy())))[
        0
    ].nan_to_num()
    stds = modes.or_points(modes.family.noise(*modes.parameters), lambda x: 1e-30)[0].sqrt()
    overlap = torch.empty(len(odds), len(odds))
    for i in range(len(odds)):
        in_play = (odds[i] * odds + 1e-3 * (odds[i] + odds)) * weights + 1e-20
        confusion = torch.erfc((means[i] - means).abs() / (stds[i] + stds) / 2**0.5)
        overlap[i] = (confusion * in_play).sum(dim=1) / in_play.sum(dim=1)
    return overlap
