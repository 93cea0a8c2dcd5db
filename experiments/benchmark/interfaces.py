"""Seconds for every verb, start-up included, and for every method of the estimator, on generated tables."""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import mnam.fitting.fit  # noqa: F401
from experiments.benchmark.systems import QUICK
from experiments.benchmark.tables import generated
from experiments.saving import save_table
from mnam import MNAMRegressor, load

SIZES = ("500x8", "20000x8", "1000000x8", "500x200", "20000x200")
MOST_CSV_CELLS = 20_000_000
EXPLAINED_ROWS = 20_000


def run(options: Namespace) -> None:
    columns, given = {}, QUICK["mnam"] if options.quick else {}
    for size in options.sizes:
        rows, features = map(int, size.split("x"))
        X, y = generated(rows, features)
        with tempfile.TemporaryDirectory() as folder:
            seconds = _verbs(X.assign(y=y), Path(folder), given) | _methods(X, y, Path(folder), given)
        columns[f"{rows:,} x {features}"] = seconds
        save_table(pd.DataFrame(columns).reset_index(names="Seconds"), options.results / "interfaces.md")


def _verbs(table: pd.DataFrame, folder: Path, given: dict[str, int]) -> dict[str, float]:
    path = folder / ("table.csv" if table.size <= MOST_CSV_CELLS else "table.parquet")
    if path.suffix == ".csv":
        table.to_csv(path, index=False, float_format="%.6g")
    else:
        table.to_parquet(path)
    data = [f"data.path={path.name}", "data.target=y", *(f"{key}={value}" for key, value in given.items())]
    commands = {
        "--help": [],
        "fit membrs=5": [],
        "fit": [*data, "out=fit"],
        "predict": ["run=fit", data[0], "out=predict"],
        "evaluate folds=2": [*data, "out=evaluate"],
        "evaluate -m model=nam,pnam folds=2": [*data, "out=sweep"],
        "table": ["sweep"],
    }

    def call(*arguments: str) -> None:
        command = [Path(sys.executable).with_name("mnam"), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if bool(done.returncode) != ("membrs=5" in arguments):
            sys.exit(done.stderr or f"{arguments} should have been refused.")

    return {
        f"`mnam {shown}`": _seconds(partial(call, *shown.split(), *rest)) for shown, rest in commands.items()
    }


def _methods(X: pd.DataFrame, y: object, folder: Path, given: dict[str, int]) -> dict[str, float]:
    model, path = MNAMRegressor(**given), folder / "model.safetensors"
    imports = "from mnam import MNAMRegressor; import mnam.fitting.fit"
    calls = {
        "imports for `fit`": partial(subprocess.run, [sys.executable, "-c", imports], check=True),
        "`fit`": partial(model.fit, X, y),
        **{
            f"`{name}`": partial(getattr(model, name), X)
            for name in ("predict", "predict_distribution", "predict_interval", "flags")
        },
        "`predict_quantiles`, three": partial(model.predict_quantiles, X, [0.05, 0.5, 0.95]),
        f"`explain`, up to {EXPLAINED_ROWS:,} rows": partial(model.explain, X[:EXPLAINED_ROWS]),
        **{f"`{name}`": getattr(model, name) for name in ("curves", "importances", "modes")},
        "`save`": partial(model.save, path),
        "`load`": partial(load, path),
    }
    return {name: _seconds(call) for name, call in calls.items()}


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
