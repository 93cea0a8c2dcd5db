"""Penalties on a batch. Each gives one value per member."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mnam.model.concurvity import concurvity, contributions
from mnam.model.lookup import Placement, lookup
from mnam.model.modes import Modes
from mnam.model.tables import Tables

CONCURVITY_TERMS = 24
"""With more terms than this, each step takes a random few: the mean over pairs stays unbiased."""
CONCURVITY_FLAT = 1e-6
LOGIT_UNIT = 6.0
"""How many units of log-odds weigh as much as one deviation of the target."""


@dataclass(frozen=True)
class Step:
    """What a penalty sees. `weights` (members, rows) are 0 on a member's validation rows, and average 1.

    `responsibility` (members, k, rows) is each mode's share of each row, and carries no gradient.
    """

    tables: Tables
    rows: Placement
    target: Tensor
    modes: Modes
    weights: Tensor
    responsibility: Tensor
    progress: float

    def contributions(self) -> Tensor:
        """Each term's part of each mode's mean: (members, k, terms, rows)."""
        return contributions(self.tables.parts()[0], self.rows.by_term())


def output_penalty(step: Step, with_variances: bool) -> Tensor:
    """The mean square of the responsible mode's per-term means, plus that of its per-term variances."""
    means, variances, _ = step.tables.parts()
    squares = means.square() + variances.square() if with_variances else means.square()
    terms = Placement(step.rows.index[:, 1:], step.rows.weight[:, 1:])
    per_row = (lookup(squares, terms).permute(1, 2, 0) * step.responsibility).sum(dim=1)
    return (per_row * step.weights).mean(dim=1) / step.rows.n_terms


def concurvity_penalty(step: Step, with_gate: bool) -> Tensor:
    """Concurvity of each mode's mean, and of its log-odds, where redundancy could otherwise hide."""
    terms = step.rows.by_term()
    if step.rows.n_terms > CONCURVITY_TERMS:
        terms = terms[:, torch.randperm(step.rows.n_terms)[:CONCURVITY_TERMS]]
    means, _, latent = step.tables.parts()
    weights = step.responsibility * step.weights[:, None]
    penalty = concurvity(contributions(means, terms), weights, CONCURVITY_FLAT)
    if with_gate:
        logits = latent[..., : step.tables.k]
        active = step.tables.active.float()
        logits = logits - (logits * active).sum(dim=2, keepdim=True) / active.sum(dim=1, keepdim=True)
        # A gate chooses between the rows that a mode serves and all others, so every row counts.
        everywhere = weights.mean(dim=2, keepdim=True) * step.weights[:, None]
        penalty = penalty + concurvity(contributions(logits / LOGIT_UNIT, terms), everywhere, CONCURVITY_FLAT)
    return penalty


def sparsity_penalty(tables: Tables, term_rows: Placement) -> Tensor:
    """A group lasso: the sum over terms of the root mean square of a term's means and log-odds.

    `term_rows` (terms, longest) weights each term's table rows by their share of the training rows.
    """
    k, outputs = tables.k, tables.values.shape[2]
    units = tables.values.new_tensor([1.0] * k + [0.0] * k + [LOGIT_UNIT**-2] * (outputs - 2 * k)) / k
    return (lookup(tables.values.square() @ units, term_rows) + 1e-8).sqrt().sum(dim=0)
