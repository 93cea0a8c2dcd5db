"""Point predictors to compare with. Each gets one mode of the family, with its validation rows' spread."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import brentq, minimize_scalar
from sklearn.utils.validation import has_fit_parameter

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings, ModelSettings
from mnam.errors import InputError
from mnam.evaluation.regressors import parts, term_frame
from mnam.families.catalogue import candidates
from mnam.families.distribution import Distribution
from mnam.families.family import Family
from mnam.families.likelihood import ORDINARY
from mnam.families.target import Target, learn_target
from mnam.fitting.comparing import NEAR_TIE
from mnam.fitting.validation import validation_masks
from mnam.terms.encoder import Encoder
from mnam.terms.learning import learn_encoder

BLOCK = 50_000
LEAST_MEAN = 1e-4
"""Under a log link, as a share of the average. A plug-in regressor does not know to stay above zero."""
GRIDS: dict[str, list[dict[str, Any]]] = {
    "linear": [{"alpha": alpha} for alpha in (1.0, 0.01, 30.0, 1000.0)],
    "gbt": [{"max_leaf_nodes": n, "learning_rate": rate} for rate in (0.1, 0.04) for n in (31, 8)],
    "ebm": [{"max_leaves": n, "min_samples_leaf": rows} for rows in (4, 20) for n in (2, 3)],
}
"""The points that `model.grid` takes in turn. Each list starts with its library's defaults."""


@dataclass(frozen=True)
class Baseline:
    """A regressor of (target / exposure - `centre`) / `scale`, whose answers are kept within `limits`.

    `variance` is on the link's scale, and `zero` is the chance of a zero where the family needs a mass
    there. `validation` has the held-out `crps`, `mae` and `rmse`.
    """

    encoder: Encoder
    target: Target
    transformer: Any
    regressor: Any
    centre: float
    scale: float
    limits: tuple[float, float]
    zero: float
    seconds: float
    variance: float = 1.0
    validation: dict[str, float] = field(default_factory=dict)

    def rates(self, features: pd.DataFrame) -> np.ndarray:
        """The means at the unit exposure."""
        inputs = self.transformer.transform(term_frame(self.encoder, features))
        return (self.centre + self.scale * np.ravel(self.regressor.predict(inputs))).clip(*self.limits)

    def blocks(self, features: pd.DataFrame) -> Iterator[Distribution]:
        for start in range(0, len(features), BLOCK):
            rows = features.iloc[start : start + BLOCK]
            yield self.distribution(self.rates(rows), self.encoder.exposures(rows))

    def distribution(self, rates: np.ndarray, exposure: np.ndarray | None) -> Distribution:
        family, k = self.target.family, 2 if self.zero else 1
        location = torch.tensor(family.link_function.of(rates / (1 - self.zero))).expand(1, k, -1)
        sums = (location, torch.full_like(location, self.variance * family.has_own_variance))[
            : len(family.parameters)
        ]
        log_weights = location.new_tensor([1 - self.zero, self.zero])[:k, None].log().expand_as(location)
        likelihood = replace(self.target.likelihood, centre=0.0, scale=1.0)
        given = None if exposure is None else torch.from_numpy(exposure)
        return Distribution(likelihood.mixture(sums, log_weights, torch.tensor([[ORDINARY, 0][:k]]), given))


def fit_baseline(data: Dataset, settings: FitSettings, family: Family | None = None) -> Baseline:
    """Trained on nine tenths of the rows, as a member is.

    The other tenth chooses among the points of the grid, and gives the spread. Unless a `family` is
    given, it also chooses among those that fit, by how the linear baseline does with each.
    """
    held_out = validation_masks(data, 10, settings)[0]
    training, validation = data.take(np.flatnonzero(~held_out)), data.take(np.flatnonzero(held_out))
    encoder = learn_encoder(training, 2)

    def fitted(family: Family, model: ModelSettings) -> Baseline:
        target = learn_target(
            data.target_name, data.target, family, settings, encoder.exposures(data.features)
        )
        return _with_spread(_fit(training, encoder, target, model, settings.seed), validation)

    if family is None:
        family, *others = families = candidates(data, settings)
        if others:
            linear = _points(ModelSettings("linear"))[0]
            scores = np.array([fitted(own, linear).validation["crps"] for own in families])
            family = families[int(np.argmax(scores <= (1 + NEAR_TIE) * scores.min()))]
    fits = [fitted(family, point) for point in _points(settings.model)]
    best = min(fits, key=lambda fit: fit.validation["rmse"])
    return replace(best, seconds=sum(fit.seconds for fit in fits))


def _points(model: ModelSettings) -> list[ModelSettings]:
    """The user's own options hold at every point, so points that differ only in those are fitted once."""
    if model.plugin:
        return [model]
    points = [point | model.options for point in GRIDS[model.name][: model.grid]]
    return [replace(model, options=point) for i, point in enumerate(points) if point not in points[:i]]


def _fit(training: Dataset, encoder: Encoder, target: Target, model: ModelSettings, seed: int) -> Baseline:
    started, is_log = time.perf_counter(), target.family.link == "log"
    try:
        transformer, regressor = parts(model, seed, is_log, len(training))
    except TypeError as error:
        raise InputError(f"The model's options are not valid: {error}.") from error
    rates, weights = training.target, training.weights
    if (exposure := encoder.exposures(training.features)) is not None:
        # A rate that is weighted by its exposure is fitted as an offset would have it.
        rates, weights = rates / exposure, exposure * (1 if weights is None else weights)
    if weights is not None and not has_fit_parameter(regressor, "sample_weight"):
        raise InputError(
            f"{type(regressor).__name__} takes no sample weights. Remove data.weight and data.exposure."
        )
    centre, scale, limits = float(rates.mean()), float(rates.std()) or 1.0, (-np.inf, np.inf)
    if is_log:
        if not (scale := float(np.average(rates, weights=weights))):
            raise InputError(f"'{target.name}' is above zero in too few rows for a baseline with a log link.")
        centre, limits = 0.0, (LEAST_MEAN * scale, rates.max())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="interpret|sklearn.linear_model")
        inputs = transformer.fit_transform(term_frame(encoder, training.features))
        given = {} if weights is None else {"sample_weight": weights / weights.mean()}
        regressor.fit(inputs, (rates - centre) / scale, **given)
    zero = _chance_of_zero(training, exposure) if target.likelihood.support.piles else 0.0
    seconds = time.perf_counter() - started
    return Baseline(encoder, target, transformer, regressor, centre, scale, limits, zero, seconds)


def _chance_of_zero(rows: Dataset, exposure: np.ndarray | None) -> float:
    """At the unit exposure, such that its powers give these rows their share of zeros."""
    share = max(float(np.average(rows.target == 0, weights=rows.weights)), 0.5 / len(rows))
    if exposure is None:
        return share

    def excess(chance: float) -> float:
        return float(np.average(chance**exposure, weights=rows.weights)) - share

    return max(brentq(excess, 0, 1), 1e-12)


def _with_spread(baseline: Baseline, rows: Dataset) -> Baseline:
    """The variance that is likeliest on these rows, which for a Gaussian is their mean squared error."""
    rates, exposure = baseline.rates(rows.features), baseline.encoder.exposures(rows.features)
    errors = baseline.distribution(rates, exposure).mean() - rows.target
    squared = float(np.average(errors**2, weights=rows.weights))

    def nll(log_variance: float) -> float:
        found = replace(baseline, variance=np.exp(log_variance)).distribution(rates, exposure)
        return -float(np.average(found.log_prob(rows.target), weights=rows.weights))

    if baseline.target.family.link == "identity":
        per_unit = np.average(errors**2 / (1 if exposure is None else exposure), weights=rows.weights)
        baseline = replace(baseline, variance=max(float(per_unit), (1e-6 * baseline.scale) ** 2))
    else:
        baseline = replace(baseline, variance=float(np.exp(minimize_scalar(nll, bounds=(-14, 4)).x)))
    crps = baseline.distribution(rates, exposure).crps(rows.target)
    scores = np.average([crps, np.abs(errors)], axis=1, weights=rows.weights)
    return replace(
        baseline, validation={"crps": float(scores[0]), "mae": float(scores[1]), "rmse": squared**0.5}
    )
