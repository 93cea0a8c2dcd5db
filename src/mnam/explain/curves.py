"""The readable model as tables, in the user's units and labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad

from mnam.families.isolation import isolated
from mnam.families.mixture import Mixture
from mnam.fitted.model import Fitted, predicting
from mnam.model.lookup import lookup
from mnam.model.tables import LATENT
from mnam.terms.axes import Phase
from mnam.terms.placement import Placement
from mnam.terms.term import Term

PARTS = ["mean", "variance", "logit"]


def values_in_units(model: Fitted) -> np.ndarray:
    """The readable model's table on the link's scale, as (table rows, k, 3): mean, variance and logit.

    A point mass has only logits, and a family without a variance has zeros there.
    """
    tables, likelihood = model.readable()[0], model.target.likelihood
    columns = tables.columns
    parts = [columns["mean"], columns.get("variance", 0 * columns["mean"]), columns[LATENT]]
    values = torch.stack(parts, dim=3)[:, 0].double().numpy() * [likelihood.scale, likelihood.scale**2, 1]
    values[0, :, 0] += likelihood.centre
    values[:, tables.is_point[0].numpy(), :2] = 0
    return values


def point_masses(model: Fitted) -> np.ndarray:
    """The value that each of the readable model's modes is a point mass at, or NaN: (k,)."""
    return np.array([*model.target.likelihood.support.piles, np.nan])[model.readable()[0].piles[0].numpy()]


def mixture_of(model: Fitted, sums: np.ndarray, exposure: np.ndarray | None = None) -> Mixture:
    """The mixture from sums of `values_in_units`, (rows, k, 3), by default at the unit exposure."""
    tables, likelihood = model.readable()[0], model.target.likelihood
    *parameters, logits = torch.tensor(sums).permute(2, 1, 0)[:, None]
    parameters[1] = parameters[1].masked_fill(tables.is_point[..., None], 1)
    return replace(likelihood, centre=0.0, scale=1.0).mixture(
        tuple(parameters[: len(likelihood.family.parameters)]),
        logits.log_softmax(dim=1),
        tables.piles,
        None if exposure is None else torch.tensor(exposure),
    )


@isolated
def curves(model: Fitted) -> pd.DataFrame:
    """One line per table row and mode. This is the whole model; docs/formats.md describes the columns."""
    values, findings = values_in_units(model), model.readable()[1]
    intercept = pd.DataFrame({"term": ["intercept"], "column": "", "part": "", "kind": "intercept"})
    rows = pd.concat([intercept, *map(_describe_rows, model.encoder.terms)], ignore_index=True)
    rows = rows.reindex(columns=[*intercept.columns, "x", "level", "period"])
    table = rows.loc[rows.index.repeat(model.n_modes)].reset_index(drop=True)
    table["mode"] = np.tile(np.arange(model.n_modes), len(rows))
    table[PARTS] = values.reshape(-1, 3)
    table["mean_se"] = findings.band.ravel().astype(float) * model.target.likelihood.scale
    table["support"] = findings.support.ravel().astype(float)
    table.loc[table["kind"] == "intercept", "mean_se"] = np.nan
    if len(facts := _facts(model)):
        table = pd.concat([table, facts], ignore_index=True).astype({"mode": "Int64"})
    if model.target.family.link == "log":
        # Under other names, so that no program takes a logarithm for an amount.
        table = table.rename(columns={"mean": "log_mean", "mean_se": "log_mean_se"})
        table.insert(table.columns.get_loc("log_mean") + 1, "multiplier", np.exp(table["log_mean"]))
    return table


def _facts(model: Fitted) -> pd.DataFrame:
    """The lines that say how the sums become a prediction, unless they simply are Gaussian modes."""
    family, support, exposure = model.target.family, model.target.likelihood.support, model.encoder.exposure
    lines: list[dict[str, Any]] = [
        {"kind": "point", "x": value, "mode": mode}
        for mode, value in enumerate(point_masses(model))
        if not np.isnan(value)
    ]
    bounds = {"floor": support.floor, "cap": support.cap}
    lines += [{"kind": kind, "x": bound} for kind, bound in bounds.items() if bound is not None]
    if exposure:
        lines.append({"kind": "exposure", "column": exposure.column, "x": exposure.unit})
    if lines or family.name != "gaussian":
        lines.insert(0, {"kind": "family", "level": family.name})
    return pd.DataFrame([{"term": "", "column": "", "part": ""} | line for line in lines])


def _describe_rows(term: Term) -> pd.DataFrame:
    axis = term.axis
    kinds = ["knot"] * len(axis.knots) + ["level"] * len(axis.levels) + ["missing", "unseen"]
    rows = pd.DataFrame(
        {"term": term.name, "column": axis.column, "part": axis.part, "kind": kinds[: term.size]}
    )
    return rows.assign(
        x=pd.Series(axis.knots, dtype=float),
        level=pd.Series(axis.levels, dtype=object),
        period=axis.period if isinstance(axis, Phase) else np.nan,
    )


@isolated
def importances(model: Fitted) -> pd.DataFrame:
    """One line per term, the most important first. All are on the link's scale.

    `importance` is the mean absolute centred contribution to the mean of the mode that serves a row, over
    the rows that are on no point mass.
    `variance` is the mean contribution to its variance, and `logit` the mean absolute contribution to the
    log-odds. `low` and `high` are the 10th and 90th percentiles of importance over the members. Rows count at
    their two knots, which overstates a curve a little where it crosses zero between them.
    """
    values, findings = values_in_units(model), model.readable()[1]
    lines = []
    for index, term in enumerate(model.encoder.terms):
        rows = model.encoder.rows(index)
        support = findings.support[rows] * np.isnan(point_masses(model))
        support = support / support.sum()
        mean, variance = (np.abs(values[rows, :, :2]) * support[..., None]).sum(axis=(0, 1))
        lines.append((term.name, mean, variance, gate_effects(model, values, index) @ findings.shares))
    table = pd.DataFrame(lines, columns=["term", "importance", "variance", "logit"])
    table[["low", "high"]] = (
        np.percentile(findings.member_importances, [10, 90], axis=0).T * model.target.likelihood.scale
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def gate_effects(model: Fitted, values: np.ndarray, index: int) -> np.ndarray:
    """How far one term moves each mode's log-odds: its mean absolute deviation over all rows, (k,)."""
    rows = model.encoder.rows(index)
    logits, counts = values[rows, :, 2], model.encoder.counts[rows]
    return np.average(np.abs(logits - np.average(logits, 0, counts)), 0, counts)


@isolated
def explain(model: Fitted, features: pd.DataFrame) -> pd.DataFrame:
    """Each term's part of each mode's mean, variance and logit, for each typed row. The parts add up.

    Under a log link each term also has its `multiplier` of the mode's mean.
    """
    values = torch.from_numpy(values_in_units(model))
    names = ["intercept", *(term.name for term in model.encoder.terms)]
    blocks = []
    for rows in model.placements(features, len(names) * values[0].numel()):
        intercept = values[0].expand(len(rows.index), 1, -1, -1)
        parts = torch.cat([intercept, *([lookup(values, rows.by_term())] if rows.n_terms else [])], dim=1)
        blocks.append(_shared_out(model, parts, rows).permute(3, 0, 2, 1).flatten(1))
    row, mode, term = np.indices((len(features), model.n_modes, len(names))).reshape(3, -1)
    columns = dict(zip([*PARTS, "multiplier"], torch.cat(blocks, dim=1).numpy(), strict=False))
    return pd.DataFrame(
        {"row": row, "mode": mode, "term": pd.Index(names).array.take(term), **columns}, copy=False
    )


def _shared_out(model: Fitted, parts: Tensor, rows: Placement) -> Tensor:
    """From the curves' values, (rows, 1 + terms, k, 3), to parts that add up in the target's units.

    The intercept has the mean that the row would have without the terms' mean curves. The terms share the
    rest in proportion to those curves, and the variance in proportion to theirs. For plain Gaussian
    modes that is the curves' own values.
    """
    likelihood = model.target.likelihood
    if likelihood.family.name == "gaussian" and not len(_facts(model)):
        return parts
    exposure = None if rows.exposure is None else rows.exposure.numpy()
    means, variances, logits = parts.unbind(dim=3)
    sums, moved = parts.sum(dim=1), means[:, 1:].sum(dim=1)
    # Where the terms cancel, a small step gives the same ratio.
    step = torch.where(moved.abs() < 1e-7 * likelihood.scale, 1e-7 * likelihood.scale, moved)
    modes, without = (
        mixture_of(model, own.numpy(), exposure) for own in (sums, sums - pad(step[..., None], (0, 2)))
    )
    shares = means * ((modes.means - without.means)[0].T / step)[:, None]
    spreads = (variances / sums[:, None, :, 1]).nan_to_num() * modes.variances[0].T[:, None]
    totals = modes.means
    if model.predictor == "ensemble":
        # The pool's mean is not quite that of its members' average curves. The intercept has the difference.
        members = predicting(model.settings, model.predictors["ensemble"])
        totals = members.modes(rows, likelihood).means.mean(dim=0, keepdim=True)
    for own, total in ((shares, totals), (spreads, modes.variances)):
        own[:, 0] = total[0].T - own[:, 1:].sum(dim=1)
    shift = modes.log_weights[0].T - sums[..., 2].log_softmax(dim=1)
    found = [shares, spreads, torch.cat([logits[:, :1] + shift[:, None], logits[:, 1:]], dim=1)]
    if likelihood.family.link == "log":
        # A cap takes its part off the intercept's, so that the product is still the mode's mean.
        found.append(torch.cat([(totals[0].T / moved.exp())[:, None], means[:, 1:].exp()], dim=1))
    return torch.stack(found, dim=3)
