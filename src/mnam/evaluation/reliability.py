"""Whether held-out targets fall where the model said, in numbers that each pool many rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

LEVELS = np.linspace(0, 1, 21)
MOST_BANDS = 10
BAND_ROWS = 10


@dataclass(frozen=True)
class Calibration:
    """`covered` is the share of targets inside the central interval of each of `promised`.

    `predicted` and `actual` are the means in each tenth of the rows, by their predictions, and `margin`
    is two standard errors of their difference. A small table has fewer bands.
    """

    promised: np.ndarray
    covered: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray
    margin: np.ndarray


def is_covered(scores: pd.DataFrame) -> pd.Series:
    """Whether each target lies from q05 to q95, ends included."""
    return (scores["pit"] >= 0.05) & (scores["pit_below"] < 0.95)


def share_inside(scores: pd.DataFrame, level: float) -> float:
    """The share of targets in the central interval, which is the level itself for a calibrated model.

    A value with a probability of its own counts by the part of that probability that lies inside.
    """
    low, high = (1 - level) / 2, (1 + level) / 2
    below, pit = scores["pit_below"].to_numpy(), scores["pit"].to_numpy()
    part = (pit.clip(low, high) - below.clip(low, high)) / (pit - below).clip(min=1e-9)
    inside = np.where(pit - below > 1e-9, part, (low <= pit) & (pit <= high))
    return float(np.average(inside, weights=scores["weight"]))


def calibration(scores: pd.DataFrame, target: np.ndarray) -> Calibration:
    """From each row's `error`, `pit`, `pit_below` and `weight`."""
    weights, errors = scores["weight"].to_numpy(), scores["error"].to_numpy()
    predicted, count = target + errors, min(len(target) // BAND_ROWS, MOST_BANDS)
    # Rounded, as otherwise the errors' last digits would order equal predictions by their targets.
    order = (predicted / (target.std() or 1)).round(9).argsort(kind="stable")
    lines = []
    for rows in np.array_split(order, count) if count else []:
        shares = weights[rows] / weights[rows].sum()
        margin = 2 * np.linalg.norm(shares * (errors[rows] - shares @ errors[rows]))
        lines.append((shares @ predicted[rows], shares @ target[rows], margin))
    covered = np.array([share_inside(scores, level) for level in LEVELS])
    return Calibration(LEVELS, covered, *np.reshape(lines, (-1, 3)).T)
