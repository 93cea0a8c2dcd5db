"""A search's trials, by its first and last objectives."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from mnam.io.writing import replacing


def draw_tradeoff(
    trials: pd.DataFrame, objectives: list[str], front: list[int], winner: int, path: Path
) -> None:
    x, y = f"values_{objectives[-1]}", f"values_{objectives[0]}"
    trials = trials.set_index("number")
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel=objectives[-1], ylabel=f"out-of-bag {objectives[0]}")
    axes.plot(x, y, "o", data=trials, color="0.7", label="trials")
    axes.plot(x, y, "o-", data=trials.loc[front].sort_values(x), color="C0", label="not beaten on both")
    axes.plot(x, y, "s", data=trials.loc[[0]], color="black", fillstyle="none", ms=11, label="defaults")
    axes.plot(x, y, "*", data=trials.loc[[winner]], color="C1", ms=15, label="winner")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150)
