"""The readable model as tables, in the user's units and labels."""

import numpy as np
import pandas as pd
import torch

from mnam.fitted.model import Fitted
from mnam.model.lookup import lookup
from mnam.terms.term import Term

PARTS = ["mean", "variance", "logit"]


def values_in_units(model: Fitted) -> np.ndarray:
    """The readable model's table as (table rows, k, 3): mean, variance and logit."""
    scale = model.target.scale
    values = torch.stack(model.readable()[0].parts(), dim=3)[:, 0].double().numpy() * [scale, scale**2, 1]
    values[0, :, 0] += model.target.centre
    return values


def curves(model: Fitted) -> pd.DataFrame:
    """One line per table row and mode. This is the whole model; docs/formats.md describes the columns."""
    values, findings = values_in_units(model), model.readable()[1]
    intercept = pd.DataFrame({"term": ["intercept"], "column": "", "part": "", "kind": "intercept"})
    rows = pd.concat([intercept, *map(_describe_rows, model.encoder.terms)], ignore_index=True)
    rows = rows.reindex(columns=[*intercept.columns, "x", "level", "period"])
    table = rows.loc[rows.index.repeat(model.n_modes)].reset_index(drop=True)
    table["mode"] = np.tile(np.arange(model.n_modes), len(rows))
    table[PARTS] = values.reshape(-1, 3)
    table["mean_se"] = findings.band.ravel().astype(float) * model.target.scale
    table["support"] = findings.support.ravel().astype(float)
    table.loc[table["kind"] == "intercept", "mean_se"] = np.nan
    return table


def _describe_rows(term: Term) -> pd.DataFrame:
    kinds = ["level" if term.kind == "category" else "knot"] * term.missing_row + ["missing", "unseen"]
    rows = pd.DataFrame(
        {"term": term.name, "column": term.column, "part": term.part, "kind": kinds[: term.size]}
    )
    return rows.assign(
        x=pd.Series(term.knots, dtype=float),
        level=pd.Series(term.levels, dtype=object),
        period=term.period or np.nan,
    )


def importances(model: Fitted) -> pd.DataFrame:
    """One line per term, the most important first.

    `importance` is the mean absolute centred contribution to the mean of the mode that serves a row.
    `variance` is the mean contribution to its variance, and `logit` the mean absolute contribution to the
    log-odds. `low` and `high` are the 10th and 90th percentiles of importance over the members. Rows count at
    their two knots, which overstates a curve a little where it crosses zero between them.
    """
    values, findings = values_in_units(model), model.readable()[1]
    lines = []
    for index, term in enumerate(model.encoder.terms):
        rows = model.encoder.rows(index)
        support = findings.support[rows] / findings.support[rows].sum()
        mean, variance = (np.abs(values[rows, :, :2]) * support[..., None]).sum(axis=(0, 1))
        lines.append((term.name, mean, variance, gate_effects(model, values, index) @ findings.shares))
    table = pd.DataFrame(lines, columns=["term", "importance", "variance", "logit"])
    table[["low", "high"]] = (
        np.percentile(findings.member_importances, [10, 90], axis=0).T * model.target.scale
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def gate_effects(model: Fitted, values: np.ndarray, index: int) -> np.ndarray:
    """How far one term moves each mode's log-odds: its mean absolute deviation over all rows, (k,)."""
    rows = model.encoder.rows(index)
    logits, counts = values[rows, :, 2], model.encoder.counts[rows]
    return np.average(np.abs(logits - np.average(logits, 0, counts)), 0, counts)


def explain(model: Fitted, features: pd.DataFrame) -> pd.DataFrame:
    """Each term's part of each mode's mean, variance and logit, for each typed row. The parts add up."""
    values = torch.from_numpy(values_in_units(model))
    names = ["intercept", *(term.name for term in model.encoder.terms)]
    blocks = []
    for rows in model.placements(features, len(names) * values[0].numel()):
        intercept = values[0].expand(len(rows.index), 1, -1, -1)
        terms = [lookup(values, rows.by_term())] if rows.n_terms else []
        blocks.append(torch.cat([intercept, *terms], dim=1).permute(3, 0, 2, 1).flatten(1))
    row, mode, term = np.indices((len(features), model.n_modes, len(names))).reshape(3, -1)
    parts = dict(zip(PARTS, torch.cat(blocks, dim=1).numpy(), strict=True))
    return pd.DataFrame(
        {"row": row, "mode": mode, "term": pd.Index(names).array.take(term), **parts}, copy=False
    )
