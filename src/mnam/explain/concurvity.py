"""Concurvity on held-out rows, and the pairs of curves that should not be read alone."""

import numpy as np
import pandas as pd
import torch

from mnam.columns.dataset import Dataset
from mnam.fitted.model import Fitted
from mnam.model.concurvity import MOST_TERMS, concurvity, contributions
from mnam.terms.placement import Placement

MOST_CELLS = 4_000_000
ENTANGLED = 0.6
MINOR = 0.05


def held_out_concurvity(model: Fitted, predictor: str, data: Dataset) -> float | None:
    """The mean over members of their concurvity on these rows, or None with fewer than two terms."""
    tables, n_terms = model.predictors[predictor], len(model.encoder.terms)
    if n_terms < 2:
        return None
    terms = torch.linspace(0, n_terms - 1, min(n_terms, MOST_TERMS)).long()
    data = data.take(np.arange(0, len(data), len(data) * len(terms) * tables.k // MOST_CELLS + 1))
    rows = Placement.of_features(data.features, model.encoder)
    served = tables.modes(rows).posterior(torch.from_numpy(model.target.standardise(data.target)))
    if data.weights is not None:
        served = served * torch.tensor(data.weights / data.weights.mean()).float()
    by_term, means = rows.by_term()[:, terms], tables.columns["mean"]
    pairs = zip(means.split(1, dim=1), served.split(1), strict=True)
    return float(torch.cat([concurvity(contributions(own, by_term), w) for own, w in pairs]).mean())


def correlation_tables(model: Fitted) -> tuple[pd.DataFrame, pd.DataFrame]:
    """|Rank correlation| of the features, and |correlation| of their contributions within modes.

    Both cover the 40 most important terms. Labels have no rank, so their features' entries are NaN.
    """
    findings = model.readable()[1]
    terms = [model.encoder.terms[index] for index in findings.compared]
    names = [term.name for term in terms]
    unranked = np.array([not term.axis.is_ordered for term in terms], dtype=bool)
    features = np.where(unranked[:, None] | unranked, np.nan, findings.feature_correlation)
    return pd.DataFrame(features, names, names), pd.DataFrame(findings.contribution_correlation, names, names)


def entangled_pairs(model: Fitted) -> list[tuple[str, str, float]]:
    """Pairs of terms, both of some importance, whose contributions move together. The worst is first."""
    findings, table = model.readable()[1], correlation_tables(model)[1]
    importance = findings.member_importances.mean(axis=0)[findings.compared]
    matters = importance >= MINOR * importance.max(initial=0)
    strong = np.triu(table.to_numpy() >= ENTANGLED, 1) & matters & matters[:, None]
    pairs = [
        (table.index[i], table.index[j], float(table.iat[i, j]))
        for i, j in zip(*strong.nonzero(), strict=True)
    ]
    return sorted(pairs, key=lambda pair: -pair[2])
