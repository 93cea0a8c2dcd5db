"""Whether held-out targets fall where the model said, in numbers that each pool many rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

LEVELS = np.linspace(0, 1, 21)
MOST_BANDS = 12
BAND_ROWS = 10


@dataclass(frozen=True)
class Calibration:
    """`covered` is the share of targets inside the central interval of each of `promised`.

    `predicted` and `actual` are the means in bands of rows with similar predictions.
    """

    promised: np.ndarray
    covered: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


def calibration(scores: pd.DataFrame, target: np.ndarray) -> Calibration:
    """From each row's `error`, `pit` and `weight`."""
    weights, needed = scores["weight"].to_numpy(), np.abs(2 * scores["pit"].to_numpy() - 1)
    covered = np.r_[0, np.histogram(needed, LEVELS, weights=weights)[0].cumsum()] / weights.sum()
    predicted = target + scores["error"].to_numpy()
    count = min(len(target) // BAND_ROWS, MOST_BANDS)
    bands = np.array_split(predicted.argsort(kind="stable"), count) if count else []
    means = [[np.average(x[rows], weights=weights[rows]) for rows in bands] for x in (predicted, target)]
    return Calibration(LEVELS, covered, *map(np.array, means))
