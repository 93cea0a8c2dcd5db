"""Insurance pricing with an exposure: French claim counts beside a GLM and EBM, and Belgian claim amounts."""

import time
from argparse import Namespace
from collections.abc import Callable

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from experiments.benchmark.systems import QUICK, set_up
from experiments.benchmark.tables import CLAIM_TABLES, load
from experiments.saving import save_table

BANDS = 12
LARGE_CLAIM = 20_000


def run(options: Namespace) -> None:
    for name, measure in (("claim counts", _counts), ("claim amounts", _amounts)):
        if not (table := load(name, options.data)):
            print(f"{name}: skipped, as {CLAIM_TABLES[name].file} is not under the data folder")
            continue
        (X, y), (training, test) = table, CLAIM_TABLES[name].splits(len(table[1]))[0]
        lines = measure(X.iloc[training], y[training], X.iloc[test], y[test], options.quick)
        save_table(pd.DataFrame(lines), options.results / f"{name.replace(' ', '_')}.md")


def _counts(X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, actual: np.ndarray, quick: bool) -> list[dict]:
    ebm = ExplainableBoostingRegressor(
        interactions=0, objective="poisson_deviance", n_jobs=-1, **QUICK["EBM"] if quick else {}
    )
    systems = {
        "One rate for all": lambda: _of_rates(DummyRegressor(), X, y),
        "GLM": lambda: _glm(X, y),
        "Additive EBM": lambda: _of_rates(ebm, X, y),
        "mnam": lambda: fit(X, y).mean,
    }
    fit, lines = set_up("mnam", quick, exposure="Exposure"), []
    for name, system in systems.items():
        started = time.perf_counter()
        predict = system()
        seconds, means = time.perf_counter() - started, predict(new)
        halved = predict(new.assign(Exposure=new["Exposure"] / 2))
        lines.append(
            {
                "System": name,
                "Poisson deviance x 100": f"{100 * mean_poisson_deviance(actual, means):.3f}",
                "Training total, predicted over actual": f"{predict(X).sum() / y.sum():.4f}",
                "Held-out total": f"{means.sum() / actual.sum():.4f}",
                "Mean at half the exposure": f"{np.abs(halved / means).max():.6f}",
                "Fit, s": seconds,
            }
        )
    return lines


def _of_rates(regressor: object, X: pd.DataFrame, y: np.ndarray, inputs: Callable = lambda X: X) -> Callable:
    """A rate that is weighted by its exposure has the Poisson likelihood of a count with an offset."""
    weights = {
        "poissonregressor__sample_weight" if hasattr(regressor, "steps") else "sample_weight": X["Exposure"]
    }
    regressor.fit(inputs(X.drop(columns="Exposure")), y / X["Exposure"], **weights)
    return lambda X: regressor.predict(inputs(X.drop(columns="Exposure"))) * X["Exposure"].to_numpy()


def _glm(X: pd.DataFrame, y: np.ndarray) -> Callable:
    """A tariff: a factor for each label, and for each band of a number."""
    numbers = X.drop(columns="Exposure").select_dtypes("number")
    cuts = {name: np.unique(own.quantile(np.arange(1, BANDS) / BANDS)) for name, own in numbers.items()}

    def banded(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: np.searchsorted(own, X[name]) for name, own in cuts.items()})

    glm = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), PoissonRegressor(alpha=1e-7, solver="newton-cholesky")
    )
    return _of_rates(glm, X, y, banded)


def _amounts(
    X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, actual: np.ndarray, quick: bool
) -> list[dict]:
    model = set_up("mnam", quick, exposure="expo")(X, y).estimator
    found = model.predict_distribution(new)
    error = (actual - found.mean()).std() * len(actual) ** 0.5
    figures = {
        "Share of held-out policies with a claim": (1 - found.cdf(0).mean(), np.mean(actual > 0), ".4f"),
        f"Held-out total (standard error {error:,.0f})": (found.mean().sum(), actual.sum(), ",.0f"),
        f"Held-out policies over {LARGE_CLAIM:,}": (
            (1 - found.cdf(LARGE_CLAIM)).sum(),
            np.sum(actual > LARGE_CLAIM),
            ".0f",
        ),
        "Training total": (model.predict(X).sum(), y.sum(), ",.0f"),
    }
    return [
        {"": name, "Predicted": f"{ours:{style}}", "Actual": f"{real:{style}}"}
        for name, (ours, real, style) in figures.items()
    ]
