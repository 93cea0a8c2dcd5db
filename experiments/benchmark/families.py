"""What `family=auto` takes on each table, beside every family that it could have taken."""

import warnings
from argparse import Namespace

import numpy as np
import pandas as pd

from experiments.benchmark.systems import set_up
from experiments.benchmark.tables import MORE_TABLES, TABLES, Split, load
from experiments.saving import save_table
from mnam.families.catalogue import FAMILIES, is_count

ONE_SPLIT_FROM = 5_000


def run(options: Namespace) -> None:
    warnings.simplefilter("ignore")
    lines = []
    for name, table in (TABLES | MORE_TABLES).items():
        if (name in options.tables or options.tables == list(TABLES)) and (rows := load(name, options.data)):
            splits = table.splits(len(rows[1]))[: 1 if len(rows[1]) > ONE_SPLIT_FROM else None]
            lines.append({"Table": name} | _compared(*rows, splits, options.quick))
            print(lines[-1], flush=True)
            save_table(pd.DataFrame(lines), options.results / "families.md")


def _compared(X: pd.DataFrame, y: np.ndarray, splits: list[Split], quick: bool) -> dict[str, object]:
    auto = _measured("auto", X, y, splits, quick)
    names = ["gaussian", *["lognormal"] * int(y.min() >= 0), *["negative_binomial"] * is_count(y)]
    # A family that `auto` took on every split has been trained already, from the same seed.
    fixed = {
        name: (auto if (auto["family"] == name).all() else _measured(name, X, y, splits, quick))[
            "crps"
        ].mean()
        for name in names
    }
    return {
        "auto takes": ", ".join(f"{name} ({n})" for name, n in auto["family"].value_counts().items()),
        "Modes": f"{auto['modes'].median():g}",
        "Its CRPS": f"{auto['crps'].mean():.5g}",
        **{name: f"{fixed[name]:.5g}" if name in fixed else "-" for name in FAMILIES if name != "poisson"},
        "auto against the best": f"{auto['crps'].mean() / min(fixed.values()) - 1:+.1%}",
        "Training total, worst miss": f"{auto['miss'].abs().max():.2%}" if y.min() >= 0 else "-",
    }


def _measured(family: str, X: pd.DataFrame, y: np.ndarray, splits: list[Split], quick: bool) -> pd.DataFrame:
    lines = []
    for training, test in splits:
        model = set_up("mnam", quick, family=family)(X.iloc[training], y[training]).estimator
        crps = model.predict_distribution(X.iloc[test]).crps(y[test]).mean()
        miss = model.predict(X.iloc[training]).sum() / y[training].sum() - 1
        lines.append({"family": model.family_, "modes": model.n_modes_, "crps": crps, "miss": miss})
    return pd.DataFrame(lines)
