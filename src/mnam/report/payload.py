"""The numbers that the report's script draws, rounded so that the page stays small."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from mnam.explain.modes import number_label
from mnam.report.evidence import Evidence
from mnam.report.view import Curve, View, colour, sample_of

MOST_TERMS = 48
MOST_POINTS = 30_000
"""Over all terms and modes. Each point takes about 35 bytes."""
MOST_SUBGROUPS = 4
TARGET_BINS = 60


def payload(view: View | None, evidence: Evidence) -> dict[str, Any]:
    found = evidence.calibration
    content: dict[str, Any] = {
        "target": evidence.target,
        "calibration": found and {name: _short(x, 6) for name, x in vars(found).items()},
        "colours": [colour(mode) for mode in range(view.model.n_modes if view else 1)],
    }
    if view is None:
        return content
    curves, findings = _drawn_curves(view), view.model.readable()[1]
    gate = view.importances.set_index("term")["logit"]
    return content | {
        "shares": _short(findings.shares),
        "intercept": view.values[0].tolist(),
        "likelihood": _likelihood(view),
        "terms": [
            _term(curve)
            | {
                "gate": float(gate[curve.name]),
                "chance": view.pile and _short(view.pile_chances(index, curve)),
            }
            for index, curve in curves.items()
        ],
        "otherTerms": len(view.names) - len(curves),
        "rows": [] if view.is_member else _rows(view, curves, evidence),
        "targetBars": _target_bars(view, evidence),
    }


def _likelihood(view: View) -> dict[str, Any]:
    """What families.js needs to turn the sums of the curves into a distribution."""
    family = view.model.target.family
    return asdict(view.model.target.likelihood.support) | {
        "family": view.wording.key,
        "link": family.link,
        "isDiscrete": family.is_discrete,
        "points": [None if np.isnan(point) else point for point in view.points.tolist()],
        "marks": view.marks,
        "spreadShift": view.spread_shift,
        "per": view.per_exposure(),
    }


def _drawn_curves(view: View) -> dict[int, Curve]:
    curves, points = {}, 0
    for index in view.ranking[:MOST_TERMS]:
        if points < MOST_POINTS:
            curves[index] = view.curve(index)
            points += curves[index].se.size
    return curves


def _term(curve: Curve) -> dict[str, Any]:
    """Arrays are by mode, then by point."""
    rows = curve.support.sum(axis=1)
    if curve.joined:
        subgroups = np.unique([_quantile(rows[: curve.joined], q) for q in (0.1, 0.5, 0.9)])
        subgroups = np.r_[subgroups, np.arange(curve.joined, len(rows))]
    else:
        subgroups = np.sort(np.argsort(-rows)[:MOST_SUBGROUPS])
    decimals = 4 - int(np.log10(np.ptp(curve.x) or 1))
    return {
        "name": curve.name,
        "note": curve.note,
        "isDate": curve.is_date,
        "x": curve.x.round(decimals).tolist(),
        "joined": curve.joined,
        "labels": curve.labels,
        **dict(zip(("mean", "variance", "logit"), _short(curve.values.T), strict=True)),
        "usualLogit": _short(np.average(curve.values[..., 2], 0, rows + 1e-9)),
        "se": _short(curve.se.T, 2),
        "std": _short(curve.std.T, 3),
        "presence": curve.presence.T.round(2).tolist(),
        "bars": _bars(curve.bars, decimals),
        "subgroups": subgroups.tolist(),
    }


def _rows(view: View, curves: dict[int, Curve], evidence: Evidence) -> list[dict[str, Any]]:
    """A typical row, one for each mode, and any real rows that were asked for."""
    rows: list[dict[str, Any]] = [_row(view, curves, view.typical) | {"name": "A typical row"}]
    for mode in range(view.model.n_modes) if view.model.n_modes > 1 else ():
        points = [_middle(curve, curve.support[:, mode]) for curve in curves.values()]
        rows.append(rows[0] | {"name": f"Typical of mode {mode}", "points": points})
    if evidence.data is None or not evidence.shown:
        return rows
    data, encoder = evidence.data.take(np.array(list(evidence.shown))), view.model.encoder
    exposures = encoder.exposures(data.features)
    values = {index: encoder.terms[index].axis.values(data.features) for index in curves}
    for row, (name, positions) in enumerate(
        zip(evidence.shown.values(), encoder.encode(data.features), strict=True)
    ):
        parts = view.parts(positions.astype(float))
        cells = [
            {"label": _label(own[row], encoder.terms[index].axis.is_date), "parts": _short(parts[index])}
            for index, own in values.items()
        ]
        per = "" if exposures is None else view.per_exposure(exposures[row])
        real = {"name": name, "cells": cells, "actual": data.target[row], "per": per}
        rows.append(_row(view, curves, positions) | real)
    return rows


def _row(view: View, curves: dict[int, Curve], positions: np.ndarray) -> dict[str, Any]:
    """The nearest point of each drawn term, and the sum of the terms that are not drawn."""
    return {
        "points": [int(np.abs(curve.positions - positions[i]).argmin()) for i, curve in curves.items()],
        "others": np.delete(view.parts(positions), list(curves), axis=0).sum(axis=0).tolist(),
    }


def _label(value: Any, as_date: bool) -> str:
    if pd.isna(value):
        return "(missing)"
    return value if isinstance(value, str) else number_label(value, as_date)


def _middle(curve: Curve, rows: np.ndarray) -> int:
    """The median of a number, unless it is mostly missing. Otherwise the commonest label."""
    on_line = rows[: curve.joined]
    return _quantile(on_line, 0.5) if on_line.sum() > rows.sum() / 2 else int(rows.argmax())


def _quantile(rows: np.ndarray, level: float) -> int:
    below = rows.cumsum()
    return int(np.searchsorted(below, level * below[-1]))


def _target_bars(view: View, evidence: Evidence) -> list[dict[str, Any]]:
    """The target's histogram, with each bar's rows shared among the modes that serve them."""
    if evidence.data is None or view.is_member:
        return []
    sample, scale = sample_of(view.model, evidence.data), view.model.target
    target = scale.origin + scale.unit * sample.target.double().numpy()
    low, high = np.quantile(target, [0.003, 0.997])
    high = high if high > low else target.max()
    # A round width and round edges, so that no edge is one row's value, and no bin has two whole numbers.
    rough = (high - low or scale.unit) / TARGET_BINS
    unit = 10 ** np.floor(np.log10(rough))
    width = max(unit * next(x for x in (1, 2, 2.5, 5, 10) if unit * x >= rough * 0.999), float(scale.whole))
    width = np.ceil(width) if scale.whole else width
    edges = (np.arange(round(low / width), round(high / width) + 2) - 0.5) * width
    edges = edges.clip(min=0) if view.scale.multiplies and not scale.family.is_discrete else edges
    served = sample.served(view.model.readable()[0])[0].numpy()
    # A point mass is drawn as a spike, since its bar would flatten all others.
    rows = [np.histogram(target, edges, weights=own)[0] for own in served * np.isnan(view.points)[:, None]]
    return _bars(np.column_stack([edges[:-1], edges[1:], *rows]), 3 - int(np.log10(width)))


def _bars(bars: np.ndarray, decimals: int) -> list[dict[str, Any]]:
    return [
        {"from": round(left, decimals), "to": round(right, decimals), "rows": [round(x, 1) for x in rows]}
        for left, right, *rows in bars.tolist()
    ]


def _short(values: np.ndarray, digits: int = 4) -> list:
    short = [float(f"{x:.{digits}g}") for x in values.ravel().tolist()]
    return np.reshape(short, values.shape).tolist()
