"""What the report says in words and tables. The sentences themselves are in the templates."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from mnam.columns.dataset import Dataset
from mnam.explain.concurvity import entangled_pairs
from mnam.explain.modes import conditions, modes, reasons, selectors
from mnam.model.lookup import scatter
from mnam.report.view import View, sample_of

MOST_CORRELATED = 10
PILE_SHARE = 0.04
PILE_ROWS = 20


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
            line | {"reasons": own.to_dict("records")}
            for line, own in zip(table.to_dict("records"), reasons(view.model), strict=True)
        ],
        "groups": [_group(view, own) for _, own in table.groupby("group")],
        "by_k": findings.by_k.tolist(),
        "pile": _pile(view, data) if data else None,
        "features": features,
        "contributions": contributions,
        "entangled": entangled_pairs(view.model),
    }


def _group(view: View, members: pd.DataFrame) -> dict[str, Any]:
    return {
        "modes": members["mode"].tolist(),
        "share": members["share"].sum(),
        "reasons": selectors(view.model, members["mode"].tolist(), 1).to_dict("records"),
    }


def _pile(view: View, data: Dataset) -> dict[str, Any] | None:
    """One value that the target takes far more often than any other, such as a zero or a cap, and where."""
    counts = pd.Series(data.target).value_counts()
    if len(counts) < 3 or counts.iloc[0] < max(PILE_SHARE * len(data), PILE_ROWS, 3 * counts.iloc[1]):
        return None
    sample, encoder = sample_of(view.model, data), view.model.encoder
    is_piled = sample.target == float(view.model.target.standardise(np.array(counts.index[:1]))[0])
    weights = torch.stack([sample.weights * is_piled, sample.weights], dim=1)
    own, total = scatter(weights, sample.rows, int(encoder.offsets[-1])).double().numpy().T
    found = conditions(encoder, own, total).head(1).to_dict("records")
    return {"value": counts.index[0], "share": own[0] / total[0], "reasons": found}
