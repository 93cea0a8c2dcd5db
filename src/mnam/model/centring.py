"""Constants move freely between terms. These are the conventions that pin them down."""

import torch
from torch import Tensor

from mnam.model.tables import LATENT, Tables
from mnam.terms.encoder import Encoder

TRACE = 1e-4
"""As a share of the target's variance."""


def with_neutral_rows(tables: Tables, encoder: Encoder, support: Tensor | None = None) -> Tables:
    """Give an unseen level, and a gap where training had none, the term's average effect.

    With `support` (table rows, k), a mode's mean and variance are averaged over the rows that it serves.
    """
    tables, counts = tables.copied(), torch.from_numpy(encoder.counts).float()[:, None]
    for name, values in tables.columns.items():
        weights = counts if support is None or name == LATENT else support + 1e-9 * counts
        for index, term in enumerate(encoder.terms):
            rows = encoder.rows(index)
            blank = [rows.start + row for row in term.blank_rows]
            values[blank] = _average(values[rows], weights[rows, None])
    return tables


def with_flat_points(tables: Tables) -> Tables:
    """A point mass has no curves but its log-odds. Its variance only keeps the arithmetic finite."""
    tables = tables.copied()
    for name, values in tables.columns.items():
        if name != LATENT:
            values[:, tables.is_point] = 0
            values[0, tables.is_point] = float(name == "variance")
    return tables


def centred(tables: Tables, encoder: Encoder, support: Tensor) -> Tables:
    """The same predictions, with all constants in the intercept. The gate is additive.

    Mean and log-odds curves average zero over the rows that their mode serves, and each variance curve
    has a minimum of zero. Log-odds are against the average mode, since only their differences matter.
    """
    tables = tables.copied()
    for name, column in tables.columns.items():
        values = column.double()
        if name == LATENT:
            values[0] += tables.log_prior
            values -= values.mean(dim=2, keepdim=True)
        for index in range(len(encoder.terms)):
            own = values[rows := encoder.rows(index)]
            constant = (
                own.amin(dim=0) if name == "variance" else _average(own, support[rows, None].double() + 1e-9)
            )
            own -= constant
            values[0] += constant
        column.copy_(values)
    tables.log_prior.zero_()
    return tables


def without_traces(tables: Tables, encoder: Encoder) -> Tables:
    """Flatten the mean curves that a penalty has faded out. What is left of them is the optimiser's noise."""
    tables, weights = tables.copied(), torch.from_numpy(encoder.counts).float()[:, None, None]
    for index in range(len(encoder.terms)):
        means = tables.columns["mean"][rows := encoder.rows(index)]
        level = _average(means, weights[rows])
        means.copy_(torch.where(_average((means - level).square(), weights[rows]) < TRACE, level, means))
    return tables


def _average(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(dim=0) / weights.sum(dim=0)
