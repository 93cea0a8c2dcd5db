"""What Figures 1 and 6 share: a grid of panels, and a model's modes over the rows."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mnam import MNAMRegressor

MOST_POINTS = 1_500
RAREST = 0.02


def grid(
    rows: list[str], columns: list[str], x: str, sharey: Literal["all", "row"]
) -> tuple[Figure, np.ndarray]:
    figure = Figure((3 * len(columns), 2.3 * len(rows)), layout="constrained")
    axes = figure.subplots(len(rows), len(columns), sharex=True, sharey=sharey)
    for own, label in zip(axes[:, 0], rows, strict=True):
        own.set_ylabel(f"y, {label}")
    for top, bottom, title in zip(axes[0], axes[-1], columns, strict=True):
        top.set_title(title)
        bottom.set_xlabel(x)
    return figure, axes


def draw_rows(row: np.ndarray, frame: pd.DataFrame, x: str) -> None:
    """Dark in the first panel, and faint behind each model."""
    shown = frame.sample(min(len(frame), MOST_POINTS), random_state=0)
    for index, axes in enumerate(row):
        axes.scatter(shown[x], shown["y"], s=2, lw=0, color="0.8" if index else "0.25")


def draw_modes(axes: Axes, model: MNAMRegressor, points: pd.DataFrame, x: str) -> None:
    """Each mode's mean where it is in use, thicker if likelier, with two deviations shaded. NAM has none."""
    modes = model.predict_distribution(points)
    for mode, (chance, mean, std) in enumerate(
        zip(modes.weights.T, modes.means.T, modes.stds.T, strict=True)
    ):
        if (in_use := chance >= RAREST).any():
            mean = np.where(in_use, mean, np.nan)
            axes.plot(points[x], mean, color=f"C{mode}", lw=0.7 + 2 * chance[in_use].mean())
            if model.model != "nam":
                axes.fill_between(
                    points[x], mean - 2 * std, mean + 2 * std, color=f"C{mode}", alpha=0.2, lw=0
                )
