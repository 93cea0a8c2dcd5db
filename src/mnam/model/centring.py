"""Constants move freely between terms. These are the conventions that pin them down."""

from dataclasses import replace

import torch
from torch import Tensor

from mnam.model.tables import Tables
from mnam.terms.encoder import Encoder

TRACE = 1e-4
"""As a share of the target's variance."""


def with_neutral_rows(tables: Tables, encoder: Encoder, support: Tensor | None = None) -> Tables:
    """Give an unseen level, and a gap where training had none, the term's average effect.

    With `support` (table rows, k), a mode's mean and variance are averaged over the rows that it serves.
    """
    values = tables.values.clone()
    weights = torch.from_numpy(encoder.counts).float()[:, None].repeat(1, values.shape[2])
    if support is not None:
        weights[:, : 2 * tables.k] = support.repeat(1, 2) + 1e-9 * weights[:, :1]
    for index, term in enumerate(encoder.terms):
        rows = encoder.rows(index)
        blank = [rows.start + row for row in range(term.missing_row, term.size) if not term.counts[row]]
        values[blank] = _average(values[rows], weights[rows, None])
    return replace(tables, values=values)


def centred(tables: Tables, encoder: Encoder, support: Tensor) -> Tables:
    """The same predictions, with all constants in the intercept. The gate is additive.

    Mean and log-odds curves average zero over the rows that their mode serves, and each variance curve
    has a minimum of zero. Log-odds are against the average mode, since only their differences matter.
    """
    values = tables.values.double()
    means, variances, logits = values.split(tables.k, dim=2)
    logits[0] += tables.log_prior
    logits -= logits.mean(dim=2, keepdim=True)
    for index in range(len(encoder.terms)):
        rows = encoder.rows(index)
        weights = support[rows, None].double() + 1e-9
        for part, constant in (
            (means, _average(means[rows], weights)),
            (variances, variances[rows].amin(dim=0)),
            (logits, _average(logits[rows], weights)),
        ):
            part[rows] -= constant
            part[0] += constant
    return Tables(values.float(), torch.zeros_like(tables.log_prior), tables.gate)


def without_traces(tables: Tables, encoder: Encoder) -> Tables:
    """Flatten the mean curves that a penalty has faded out. What is left of them is the optimiser's noise."""
    values = tables.values.clone()
    weights = torch.from_numpy(encoder.counts).float()[:, None, None]
    for index in range(len(encoder.terms)):
        rows = encoder.rows(index)
        means = values[rows, :, : tables.k]
        level = _average(means, weights[rows])
        means.copy_(torch.where(_average((means - level).square(), weights[rows]) < TRACE, level, means))
    return replace(tables, values=values)


def _average(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(dim=0) / weights.sum(dim=0)
