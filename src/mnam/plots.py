"""Figures of a fitted `MNAMRegressor`. Each shows in a notebook, and `savefig` writes it as PDF or PNG."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from mnam.columns.dataset import Dataset
from mnam.columns.schema import Schema
from mnam.errors import InputError
from mnam.estimators import MNAMRegressor
from mnam.families.isolation import isolated
from mnam.io.names import listing
from mnam.report import curve_figures, figures
from mnam.report.evidence import Evidence, given_evidence
from mnam.report.report import Report, render
from mnam.report.row_figure import row_figure
from mnam.report.view import View, view_of

Subgroup = Mapping[str, Any]


@isolated
def curves(
    model: MNAMRegressor,
    terms: str | Sequence[str] | None = None,
    part: str = "mean",
    spread: bool = False,
    level: bool | None = None,
) -> Figure:
    """Each mode's curve for these terms, or for the twelve that matter most.

    `part` is "mean", "variance", "logit", or "chance" for that of the largest point mass. Under a log link,
    mean curves are multipliers. `spread` adds a Gaussian or lognormal mode's own deviation as dotted lines.
    `level` adds each mode's base level; by default it does for several modes whose curves add up.
    """
    view = View(model._model())
    has = {"mean": True, "variance": view.has_variance, "logit": True, "chance": view.pile is not None}
    if not has.get(part):
        parts = [name for name, is_there in has.items() if is_there]
        raise InputError(f"For this model, part must be one of {listing(parts)}, not '{part}'.")
    chosen = None if terms is None else [_index(view, name) for name in np.ravel(terms)]
    return curve_figures.curves_figure(view, chosen, part, spread, level)


@isolated
def activation(model: MNAMRegressor, term: str, where: Subgroup | Sequence[Subgroup] | None = None) -> Figure:
    """Which modes a subgroup lights up along one term. A list of subgroups gives a panel for each.

    A subgroup is `{column: value, ...}`. Other columns are at their median or commonest level.
    """
    view = View(model._model())
    subgroups = [where] if isinstance(where, Mapping) else where or [{}]
    return curve_figures.activation_figure(view, _index(view, term), [_subgroup(view, x) for x in subgroups])


@isolated
def importances(model: MNAMRegressor) -> Figure:
    """How far each term moves the mean, with the spread over members, and how far it moves the gate."""
    return figures.importances_figure(View(model._model()))


@isolated
def modes(model: MNAMRegressor) -> Figure:
    """Each mode's share, what selects it, and its mean and spread."""
    return figures.modes_figure(View(model._model()))


@isolated
def concurvity(model: MNAMRegressor) -> Figure:
    """The correlation of the features beside that of their contributions."""
    return figures.concurvity_figure(View(model._model()))


@isolated
def calibration(model: MNAMRegressor, X: Any, y: ArrayLike) -> Figure:
    """Promised against actual coverage, and actual against predicted by decile. Give it held-out rows."""
    found = given_evidence(model._model(), _dataset(model, X, y)).calibration
    assert found is not None
    return figures.calibration_figure(found, model._model().target.name)


@isolated
def explanation(model: MNAMRegressor, X: Any = None, row: int = 0) -> Figure:
    """The row of X at this position taken apart, with its own exposure, or a made-up typical row."""
    view = View(model._model())
    if X is None:
        return row_figure(view, view.typical)
    features = model._features(X)
    if not -len(features) <= row < len(features):
        raise InputError(f"X has {len(features):,} rows, so it has no row {row}.")
    own, encoder = features.iloc[[row]], view.model.encoder
    return row_figure(view, encoder.encode(own)[0], encoder.exposures(own))


@isolated
def report(model: MNAMRegressor, X: Any = None, y: ArrayLike | None = None) -> Report:
    """The interactive page. It shows in a notebook, and has `html` and `save(path)`.

    With X and y, which should be held-out rows, it has scores and calibration too.
    """
    fitted = model._model()
    if X is None and y is None:
        return render(View(fitted), Evidence(fitted.target.name, notes=fitted.notes))
    if X is None or y is None:
        raise InputError("Give both X and y, or neither.")
    data = _dataset(model, X, y)
    return render(view_of(fitted, data), given_evidence(fitted, data))


def _dataset(model: MNAMRegressor, X: Any, y: ArrayLike) -> Dataset:
    features, target = model._features(X), np.asarray(y, dtype=float).ravel()
    if len(target) != len(features) or not len(target) or not np.isfinite(target).all():
        raise InputError(f"y must hold one finite number for each of the {len(features):,} rows of X.")
    return Dataset(features, target, model._model().target.name)


def _index(view: View, name: object) -> int:
    if str(name) not in view.names:
        raise InputError(f"The model has no term '{name}'. Its terms are {listing(view.names)}.")
    return view.names.index(str(name))


def _subgroup(view: View, where: Subgroup) -> tuple[str, np.ndarray]:
    """Its title, and the typical row's positions with its values put in."""
    schema, positions = view.model.schema, view.typical.copy()
    assert schema is not None
    values = {str(name): value for name, value in where.items()}
    if unknown := [name for name in values if name not in schema.names]:
        raise InputError(f"The model has no column {listing(unknown)}. It has {listing(schema.names)}.")
    given = Schema(tuple(column for column in schema.columns if column.name in values))
    features = given.apply(pd.DataFrame([values]))
    for index, term in enumerate(view.model.encoder.terms):
        if term.axis.column in values:
            positions[index] = term.axis.positions(term.axis.values(features))[0]
            if positions[index] > term.axis.missing_row:
                level, known = values[term.axis.column], listing(term.axis.levels)
                raise InputError(f"'{term.name}' has no level '{level}'. It has {known}.")
    texts = (f"{name} = {f'{x:.4g}' if isinstance(x, float) else x}" for name, x in values.items())
    return ", ".join(texts) or "a typical row", positions
