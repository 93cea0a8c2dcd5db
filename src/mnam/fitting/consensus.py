"""The glass box of a NAM ensemble. An average of additive means is additive, so nothing is trained."""

import torch

from mnam.fitting.findings import COMPARISON_ROWS, Sample
from mnam.model.concurvity import MOST_TERMS, concurvity, contributions
from mnam.model.tables import Tables

SLACK = 0.002


def consensus(ensemble: Tables, sample: Sample, is_penalised: bool) -> Tables:
    """The members' average or, under the concurvity penalty, that of as many as agree.

    Members that each dropped a different twin average to a model that uses both. So members join in order
    of their distance from the most typical one, for as long as the average's concurvity stays at their own.
    """
    if not is_penalised or sample.rows.n_terms < 2:
        return ensemble.averaged()
    few = sample.head(min(COMPARISON_ROWS, 200_000 // sample.rows.n_terms))
    parts = contributions(ensemble.columns["mean"], few.rows.by_term()[:, :MOST_TERMS])
    curves = (parts - parts.mean(dim=3, keepdim=True)).flatten(1)
    distances = torch.cdist(curves, curves)
    order = distances[distances.median(dim=1).values.argmin()].argsort(stable=True)
    averages = parts[order].cumsum(dim=0) / torch.arange(1, len(order) + 1)[:, None, None, None]
    weights = few.weights * ~ensemble.is_point[..., None]
    found, usual = concurvity(averages, weights), concurvity(parts, weights).median()
    agreeing = int((found <= torch.maximum(usual, found.min()) + SLACK).nonzero().max()) + 1
    return ensemble.select(order[:agreeing]).averaged()
