"""The ensemble of `experiment=accurate` on the published splits of four UCI tables."""

import math
from argparse import Namespace

import pandas as pd

from experiments.benchmark.measuring import measure
from experiments.benchmark.tables import TABLES, load, published_splits
from experiments.saving import save_table

PUBLISHED = pd.DataFrame(
    {
        "NGBoost": [3.04, 0.60, 2.79, 2.81],
        "Deep ensembles": [3.06, 1.38, 2.79, 2.83],
        "WEvidential": [2.83, 0.53, 2.60, 2.70],
    },
    index=["concrete", "energy", "power", "protein"],
)
"""Test NLL, as the paper on Wasserstein gradient boosting (Matsubara 2024) gives it."""


def run(options: Namespace) -> None:
    lines = []
    for name, published in PUBLISHED.iterrows():
        if name in options.tables and (table := load(name, options.data)):
            splits = published_splits(len(table[1]))[: 2 if options.quick else None]
            found = measure("mnam accurate", *table, splits, math.inf, options.quick, predictor="ensemble")
            lines.append(
                {
                    "Table": name,
                    "Chose defaults": "yes" if TABLES[name].tuned else "no",
                    "Splits": len(found),
                    "mnam's NLL": f"{found['nll'].mean():.3f} ± {found['nll'].sem():.3f}",
                    "Variance floor": f"{found['floor'].mean():.1e}",
                    **published.map("{:.2f}".format),
                }
            )
            save_table(pd.DataFrame(lines), options.results / "uci.md")
    if not lines:
        raise SystemExit("None of the UCI files is under the data folder.")
