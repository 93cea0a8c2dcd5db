"""Penalties on a batch. Each gives one value per member."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mnam.families.mixture import Mixture
from mnam.model.concurvity import concurvity, contributions, correlations
from mnam.model.lookup import lookup
from mnam.model.tables import LATENT, Tables
from mnam.terms.placement import Placement
from mnam.training.task import Task

CONCURVITY_TERMS = 24
"""With more terms than this, each step takes a random few: the mean over pairs stays unbiased."""
CONCURVITY_FLAT = 1e-3
"""Added to each variance, so that a term can also lower its correlations by fading out altogether."""
TWINS = 0.98
"""Features whose ranks correlate this well are twins."""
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
    modes: Mixture
    weights: Tensor
    responsibility: Tensor
    progress: float

    def contributions(self) -> Tensor:
        """Each term's part of each mode's mean, on the link's scale: (members, k, terms, rows)."""
        return contributions(self.tables.columns["mean"], self.rows.by_term())


def output_penalty(step: Step) -> Tensor:
    """The mean square of the responsible mode's per-term means, plus that of its per-term variances."""
    family, columns = step.modes.family, step.tables.columns
    names = family.parameters if family.fits_spread else ("mean",)
    squares = sum(columns[name].square() for name in names) * ~step.tables.is_point
    terms = Placement(step.rows.index[:, 1:], step.rows.weight[:, 1:])
    per_row = (lookup(squares, terms).permute(1, 2, 0) * step.responsibility).sum(dim=1)
    return (per_row * step.weights).mean(dim=1) / step.rows.n_terms


def concurvity_penalty(step: Step, with_gate: bool) -> Tensor:
    """Concurvity of each mode's mean, and of its log-odds, where redundancy could otherwise hide."""
    terms = step.rows.by_term()
    if step.rows.n_terms > CONCURVITY_TERMS:
        terms = terms[:, torch.randperm(step.rows.n_terms)[:CONCURVITY_TERMS]]
    means, latent = step.tables.columns["mean"], step.tables.columns[LATENT]
    weights = step.responsibility * step.weights[:, None]
    penalty = concurvity(contributions(means, terms), weights, CONCURVITY_FLAT)
    if with_gate:
        logits = latent[..., : step.tables.k]
        active = step.tables.active.float()
        logits = logits - (logits * active).sum(dim=2, keepdim=True) / active.sum(dim=1, keepdim=True)
        # A gate chooses between the rows that a mode serves and all others, so every row counts.
        everywhere = weights.mean(dim=2, keepdim=True) * step.weights[:, None]
        in_gate = concurvity(contributions(logits / LOGIT_UNIT, terms), everywhere, CONCURVITY_FLAT)
        penalty = penalty + in_gate
    return penalty


class TermSizes:
    """Penalties on the size of whole terms: the root mean square of a term's means and log-odds."""

    def __init__(self, task: Task) -> None:
        encoder, device = task.encoder, task.target.device
        index = [torch.arange(*encoder.offsets[i : i + 2]) for i in range(len(encoder.terms))]
        weight = [torch.tensor(term.counts) / sum(term.counts) for term in encoder.terms]
        padded = [pad_sequence(parts, batch_first=True).to(device) for parts in (index, weight)]
        self.rows = Placement(padded[0], padded[1])
        positions = task.positions[:: len(task) // 5000 + 1, : len(encoder.terms)].T
        is_number = torch.tensor([term.axis.kind == "number" for term in encoder.terms], device=device)
        alike = correlations(positions, torch.ones_like(positions[0])).abs() > TWINS
        self.twins = (alike & is_number & is_number[:, None]).triu(1).nonzero()

    def sparsity(self, tables: Tables, where: Tensor) -> Tensor:
        """A group lasso, which fades out the terms that do not earn their place."""
        return self._sizes(tables, where).sum(dim=0)

    def rivalry(self, tables: Tables, where: Tensor) -> Tensor:
        """The mean over twins of the geometric mean of their sizes, which is least when one has it all.

        Correlation alone is as content with twins that split one curve into two uncorrelated halves.
        """
        first, second = self._sizes(tables, where)[self.twins.T]
        return 3 * (first * second + 1e-4).sqrt().mean(dim=0)

    def _sizes(self, tables: Tables, where: Tensor) -> Tensor:
        means, latent = (tables.columns[name].square().sum(dim=2) for name in ("mean", LATENT))
        return (
            lookup(means.add(latent, alpha=LOGIT_UNIT**-2) / tables.k, self.rows.renumbered(where)) + 1e-8
        ).sqrt()
