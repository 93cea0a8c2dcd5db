"""Point predictors to compare with, each given a Gaussian with its validation residuals' spread."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from mnam.columns.dataset import Dataset
from mnam.config.settings import ModelSettings
from mnam.errors import InputError
from mnam.families.distribution import Mixture
from mnam.fitting.validation import validation_masks
from mnam.terms.encoder import Encoder, learn_encoder

MOST_LEVELS = 200
GRIDS: dict[str, list[dict[str, Any]]] = {
    "linear": [{"alpha": alpha} for alpha in (1.0, 0.01, 30.0, 1000.0)],
    "gbt": [{"max_leaf_nodes": n, "learning_rate": rate} for rate in (0.1, 0.04) for n in (31, 8)],
    "ebm": [{"max_leaves": n, "min_samples_leaf": rows} for rows in (4, 20) for n in (2, 3)],
}
"""The points that `model.grid` takes in turn. Each list starts with its library's defaults."""


@dataclass(frozen=True)
class Baseline:
    """A regressor of the standardised target. `validation` has its held-out `crps`, `mae` and `rmse`."""

    encoder: Encoder
    transformer: Any
    regressor: Any
    centre: float
    scale: float
    validation: dict[str, float]
    seconds: float

    def mean(self, features: pd.DataFrame) -> np.ndarray:
        inputs = self.transformer.transform(term_frame(self.encoder, features))
        return self.centre + self.scale * np.ravel(self.regressor.predict(inputs))

    def blocks(self, features: pd.DataFrame) -> Iterator[Mixture]:
        for start in range(0, len(features), 50_000):
            yield Mixture.gaussian(self.mean(features.iloc[start : start + 50_000]), self.validation["rmse"])


def fit_baseline(data: Dataset, model: ModelSettings, seed: int) -> Baseline:
    """Trained on nine tenths of the rows, as a member is.

    The other tenth chooses among the points of the grid, and gives the spread.
    """
    held_out = validation_masks(data, 10, seed)[0]
    training, validation = data.take(np.flatnonzero(~held_out)), data.take(np.flatnonzero(held_out))
    fits = [_fit(training, validation, candidate, seed) for candidate in _candidates(model)]
    best = min(fits, key=lambda fit: fit.validation["rmse"])
    return replace(best, seconds=sum(fit.seconds for fit in fits))


def _candidates(model: ModelSettings) -> list[ModelSettings]:
    """The user's own options hold at every point, so points that differ only in those are fitted once."""
    if model.plugin:
        return [model]
    points = [point | model.options for point in GRIDS[model.name][: model.grid]]
    return [replace(model, options=point) for i, point in enumerate(points) if point not in points[:i]]


def _fit(training: Dataset, validation: Dataset, model: ModelSettings, seed: int) -> Baseline:
    started = time.perf_counter()
    encoder = learn_encoder(training, 2)
    centre, scale = float(training.target.mean()), float(training.target.std()) or 1.0
    try:
        transformer, regressor = _parts(model, seed)
    except TypeError as error:
        raise InputError(f"The model's options are not valid: {error}.") from error
    weights = {}
    if training.weights is not None:
        if not has_fit_parameter(regressor, "sample_weight"):
            raise InputError(f"{type(regressor).__name__} takes no sample weights. Remove data.weight.")
        weights = {"sample_weight": training.weights / training.weights.mean()}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="interpret")
        inputs = transformer.fit_transform(term_frame(encoder, training.features))
        regressor.fit(inputs, (training.target - centre) / scale, **weights)
    baseline = Baseline(encoder, transformer, regressor, centre, scale, {}, time.perf_counter() - started)

    errors = baseline.mean(validation.features) - validation.target
    spread = max(np.average(errors**2, weights=validation.weights) ** 0.5, 1e-6 * scale)
    crps = Mixture.gaussian(errors, spread).crps(0.0)
    scores = np.average([crps, np.abs(errors)], axis=1, weights=validation.weights)
    baseline.validation.update(crps=float(scores[0]), mae=float(scores[1]), rmse=float(spread))
    return baseline


def term_frame(encoder: Encoder, features: pd.DataFrame) -> pd.DataFrame:
    """The same terms that mnam sees, calendar terms included: standardised numbers, and labels as text."""
    columns = {}
    for index, term in enumerate(encoder.terms):
        values = term.values(features)
        if isinstance(values, pd.Categorical):
            columns[f"t{index}"] = pd.Series(np.append(values.categories, "")[values.codes], dtype=object)
        else:
            columns[f"t{index}"] = (values - term.spread[0]) / term.spread[1]
    return pd.DataFrame(columns or {"t0": np.zeros(len(features))})


def _parts(model: ModelSettings, seed: int) -> tuple[Any, Any]:
    """How the terms are presented to a regressor, and the regressor."""
    numbers, labels = (
        make_column_selector(dtype_include="number"),
        make_column_selector(dtype_exclude="number"),
    )
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_LEVELS, sparse_output=False)
    if model.plugin or model.name == "linear":
        filled = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
        regressor = model.plugin(**model.options) if model.plugin else Ridge(**model.options)
        return make_column_transformer((filled, numbers), (one_hot, labels)), regressor
    options = {"random_state": seed % 2**31, **model.options}
    if model.name == "gbt":
        transformer = make_column_transformer(("passthrough", numbers), (one_hot, labels))
        return transformer, HistGradientBoostingRegressor(
            **{"max_iter": 1000, "early_stopping": True, **options}
        )
    try:
        from interpret.glassbox import ExplainableBoostingRegressor
    except ImportError:
        raise InputError("model=ebm needs one more package: pip install interpret-core") from None
    options = {"n_jobs": -1, **({} if model.pairs else {"interactions": 0}), **options}
    return FunctionTransformer(), ExplainableBoostingRegressor(**options)
