"""What the report says in words and tables. The sentences themselves are in the templates."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from mnam.columns.dataset import Dataset
from mnam.explain.concurvity import entangled_pairs
from mnam.explain.modes import conditions, modes, reasons, selectors
from mnam.families.support import piles
from mnam.model.lookup import scatter
from mnam.report.view import View, sample_of

MOST_CORRELATED = 10


def story(view: View, data: Dataset | None) -> dict[str, Any]:
    table, findings = modes(view.model), view.model.readable()[1]
    features, contributions = view.correlations(MOST_CORRELATED)
    return {
        "k": view.model.n_modes,
        "learnt_from": round(float(findings.support[0].sum())),
        "n_terms": len(view.names),
        "ranked": view.importances.set_index("term", drop=False)
        .loc[[view.names[index] for index in view.ranking]]
        .to_dict("records"),
        "modes": [
            line | _spread(view, line["mode"], line["std"]) | {"reasons": own.to_dict("records")}
            for line, own in zip(table.to_dict("records"), reasons(view.model), strict=True)
        ],
        "groups": [_group(view, own) for _, own in table.iloc[view.curved].groupby("group")],
        "by_k": findings.by_k.tolist(),
        "piles": _piles(view, data) if data else [],
        "features": features,
        "contributions": contributions,
        "entangled": entangled_pairs(view.model),
    }


def _spread(view: View, mode: int, std: float) -> dict[str, Any]:
    variance = max(view.variances[mode], view.values[0, mode, 1])
    return {"is_point": mode not in view.curved, "spread": view.wording.spread(std, variance)}


def _group(view: View, members: pd.DataFrame) -> dict[str, Any]:
    return {
        "modes": members["mode"].tolist(),
        "share": members["share"].sum(),
        "reasons": selectors(view.model, members["mode"].tolist(), 1).to_dict("records"),
    }


def _piles(view: View, data: Dataset) -> list[dict[str, Any]]:
    """The values that the target piles up on, such as a zero or a cap, and where."""
    if not (values := piles(data.target)) or len(np.unique(data.target)) < 3:
        return []
    sample, encoder, found = sample_of(view.model, data), view.model.encoder, []
    for value, standardised in zip(values, view.model.target.standardise(np.array(values)), strict=True):
        weights = torch.stack([sample.weights * (sample.target == standardised), sample.weights], dim=1)
        own, total = scatter(weights, sample.rows, int(encoder.offsets[-1])).double().numpy().T
        where = conditions(encoder, own, total).head(1).to_dict("records")
        found.append({"value": value, "share": own[0] / total[0], "reasons": where})
    return found
