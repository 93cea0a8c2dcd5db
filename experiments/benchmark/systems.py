"""Each system, set up as its own manual advises. A set-up does the imports, so that they are not timed.

It returns `fit(X, y)`, which returns a `Model`. Nothing is imported that the system itself does not need.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Components = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The weights, means and deviations of a Gaussian mixture, each (rows, components)."""
PATIENCE = 50


@dataclass(frozen=True)
class Model:
    """`distributions` are by predictor: mnam's "glassbox" and "ensemble", or a peer's "own" `Components`."""

    mean: Callable[[pd.DataFrame], np.ndarray]
    distributions: dict[str, Callable[[pd.DataFrame], Any]]
    facts: dict[str, float | str] = field(default_factory=dict)
    estimator: Any = None


def mnam(**parameters) -> Callable:
    import mnam.fitting.fit  # noqa: F401
    from mnam import MNAMRegressor

    def fit(X: pd.DataFrame, y: np.ndarray) -> Model:
        model = MNAMRegressor(**parameters).fit(X, y)

        fitted = model.fitted_
        distributions = {
            name: partial(fitted.distribution, predictor=name) for name in reversed(fitted.predictors)
        }
        facts = {"k": model.n_modes_, "floor": fitted.target.likelihood.floor, "family": model.family_}
        return Model(model.predict, distributions, facts, model)

    return fit


def preset(name: str, **parameters) -> Callable:
    import yaml

    given = yaml.safe_load((Path(__file__).parents[2] / "conf" / "experiment" / f"{name}.yaml").read_bytes())
    options = pd.json_normalize(given | parameters).to_dict("records")[0]
    return mnam(options=options)


def ebm(**parameters) -> Callable:
    """Its defaults on all cores. The spread is that of each bag's residuals on its own validation rows."""
    from copy import copy

    from interpret.glassbox import ExplainableBoostingRegressor

    def fit(X: pd.DataFrame, y: np.ndarray) -> Model:
        model, rng = ExplainableBoostingRegressor(n_jobs=-1, **parameters), np.random.default_rng(0)
        held_out = [rng.permutation(len(y)) < model.validation_size * len(y) for _ in range(model.outer_bags)]
        model.fit(X := _with_calendar(X), y, bags=np.where(held_out, -1, 1).T)
        errors, bag = [], copy(model)
        for index, mask in enumerate(held_out):
            bag.term_scores_ = [scores[index] for scores in model.bagged_scores_]
            bag.intercept_, rows = float(model.bagged_intercept_[index]), np.flatnonzero(mask)[:5_000]
            errors.append(bag.predict(X.iloc[rows]) - y[rows])
        return _point(lambda X: model.predict(_with_calendar(X)), np.concatenate(errors))

    return fit


def lightgbm() -> Callable:
    from lightgbm import LGBMRegressor, early_stopping

    def fit(X: pd.DataFrame, y: np.ndarray) -> Model:
        training, (X, y) = _hold_out(_with_calendar(X), y)
        model = LGBMRegressor(n_estimators=5_000, learning_rate=0.05, verbose=-1, random_state=0)
        model.fit(*training, eval_X=X, eval_y=y, callbacks=[early_stopping(PATIENCE, verbose=False)])
        return _point(lambda X: model.predict(_with_calendar(X)), model.predict(X) - y)

    return fit


def catboost() -> Callable:
    from catboost import CatBoostRegressor

    def inputs(X: pd.DataFrame) -> pd.DataFrame:
        X = _with_calendar(X)
        return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})

    def fit(X: pd.DataFrame, y: np.ndarray) -> Model:
        training, validation = _hold_out(inputs(X), y)
        labels = list(X.select_dtypes("category"))
        model = CatBoostRegressor(
            5_000, loss_function="RMSEWithUncertainty", cat_features=labels, allow_writing_files=False
        )
        model.fit(*training, eval_set=validation, early_stopping_rounds=PATIENCE, verbose=False)

        def moments(X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
            mean, variance = model.predict(inputs(X)).T
            return mean, variance**0.5

        return _gaussian(moments)

    return fit


def ngboost() -> Callable:
    """It takes neither labels nor gaps. On a large table it gets its paper's minibatches and faster rate."""
    from ngboost import NGBRegressor

    def fit(X: pd.DataFrame, y: np.ndarray) -> Model:
        medians = _with_calendar(X).median(numeric_only=True)

        def inputs(X: pd.DataFrame) -> np.ndarray:
            return pd.get_dummies(_with_calendar(X).fillna(medians)).to_numpy(np.float32)

        training, validation = _hold_out(inputs(X), y)
        rate, share = (0.1, 0.1) if len(y) > 50_000 else (0.04, 1.0)
        model = NGBRegressor(
            n_estimators=1_000, learning_rate=rate, minibatch_frac=share, verbose=False, random_state=0
        )
        model.fit(*training, *validation, early_stopping_rounds=PATIENCE)

        def moments(X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
            found = model.pred_dist(inputs(X), max_iter=model.best_val_loss_itr + 1).params
            return found["loc"], found["scale"]

        return _gaussian(moments)

    return fit


def _with_calendar(X: pd.DataFrame) -> pd.DataFrame:
    """A peer takes no dates, so it gets what mnam makes of one: the time, month, weekday and hour."""
    for name, dates in X.select_dtypes("datetime").items():
        parts = {f"{name} {part}": getattr(dates.dt, part) for part in ("month", "weekday", "hour")}
        X = X.assign(**{name: (dates - pd.Timestamp(0)).dt.total_seconds()}, **parts)
    return X


def _hold_out(X: pd.DataFrame | np.ndarray, y: np.ndarray) -> tuple[tuple, tuple]:
    """A tenth of the rows, to stop early on."""
    held_out = np.random.default_rng(0).permutation(len(y)) < len(y) / 10
    return (X[~held_out], y[~held_out]), (X[held_out], y[held_out])


def _point(mean: Callable, errors: np.ndarray) -> Model:
    spread = np.mean(errors**2) ** 0.5
    return _gaussian(lambda X: (mean(X), np.full(len(X), spread)))


def _gaussian(moments: Callable) -> Model:
    def components(X: pd.DataFrame) -> Components:
        mean, spread = moments(X)
        return np.ones((len(X), 1)), mean[:, None], spread[:, None]

    return Model(lambda X: moments(X)[0], {"own": components})


PEERS = {
    "additive EBM": partial(ebm, interactions=0),
    "default EBM": ebm,
    "NGBoost": ngboost,
    "CatBoost": catboost,
    "LightGBM": lightgbm,
}
SYSTEMS = {
    "mnam": mnam,
    "mnam k=4": partial(mnam, k=4, predictor="ensemble"),
    "mnam accurate": partial(preset, "accurate"),
    **PEERS,
}
QUICK = {"mnam": {"members": 2, "steps": 5}, "EBM": {"outer_bags": 1, "max_rounds": 2, "smoothing_rounds": 0}}


def set_up(system: str, quick: bool, **parameters) -> Callable:
    tiny = next((given for kind, given in QUICK.items() if quick and kind in system), {})
    return SYSTEMS[system](**tiny, **parameters)
