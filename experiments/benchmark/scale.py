"""Fitting from 500 to a million generated rows, and predicting a million, beside the EBMs."""

import math
from argparse import Namespace
from timeit import repeat

import numpy as np
import pandas as pd

from experiments.benchmark.measuring import measure
from experiments.benchmark.systems import set_up
from experiments.benchmark.tables import generated
from experiments.saving import save_table

FITS = (
    (500, 8, "mnam"),
    (500, 8, "default EBM"),
    (100_000, 20, "mnam"),
    (1_000_000, 20, "mnam"),
    (1_000_000, 20, "additive EBM"),
)
TEST_ROWS = 5_000
LEARNT_FROM = 20_000
"""Rows for the models that are timed at predicting, which is about as fast whatever they learnt from."""


def run(options: Namespace) -> None:
    most = 300 if options.quick else 1_000_000
    save_table(_predictions(most, options.quick), options.results / "prediction.md")
    fits = [_fit(min(rows, most), features, system, options) for rows, features, system in FITS]
    save_table(pd.DataFrame(fits), options.results / "scale.md")


def _fit(rows: int, features: int, system: str, options: Namespace) -> dict[str, object]:
    split = np.arange(rows), rows + np.arange(TEST_ROWS)
    limit = math.inf if system == "mnam" else options.limit
    found = measure(system, *generated(rows + TEST_ROWS, features), [split], limit, options.quick).iloc[0]
    return {
        "Table": f"{rows:,} x {features}",
        "System": system,
        "Imports, s": found.get("import_seconds", np.nan),
        "Fit, s": found.get("fit_seconds", f"over {limit:.0f}"),
        "Peak, GB": found["peak_gb"],
        "CRPS": found.get("crps", np.nan),
    }


def _predictions(rows: int, quick: bool) -> pd.DataFrame:
    X, y = generated(rows, 20)
    ebm, ours = (set_up(name, quick)(X[:LEARNT_FROM], y[:LEARNT_FROM]) for name in ("additive EBM", "mnam"))
    calls = {
        "additive EBM, means": lambda: ebm.mean(X),
        "mnam, means": lambda: ours.mean(X),
        "mnam, three quantiles": lambda: ours.estimator.predict_quantiles(X, [0.05, 0.5, 0.95]),
    }
    seconds = [float(np.median(repeat(call, number=1, repeat=5))) for call in calls.values()]
    return pd.DataFrame({f"{rows:,} x 20": list(calls), "Seconds, median of five": seconds})
