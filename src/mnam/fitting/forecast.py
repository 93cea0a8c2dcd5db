"""A level that moves in time: smoothing it, carrying it on, and how wrong that has been in the past.

A series has one noisy value at each of some rising `times`, which run from 0 to 1.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

WANDERINGS = (0.0, *np.geomspace(0.3, 1e5, 12))
"""The variance that a random walk gains over the whole span, over that of the noise."""
WANDERING_EVIDENCE = 2.0
"""In nats: what a level must gain over a straight line to be believed."""
MEMORIES = (np.inf, 16, 8, 4, 2, 1, 0.5, 0.1)
"""In steps: how far back the recent level looks."""
TREND_SHARES = (1.0, 0.5, 0.0)
CHOOSING_HORIZON, TESTED_HORIZON = 0.1, 0.35


@dataclass(frozen=True)
class Forecast:
    """At h past the last time: `level` + `slope` h, with an error of variance `growth` . (1, h, h^2)."""

    level: float
    slope: float
    growth: np.ndarray

    def mean(self, horizons: np.ndarray) -> np.ndarray:
        return self.level + self.slope * horizons

    def variance(self, horizons: np.ndarray) -> np.ndarray:
        return np.vander(horizons, 3, increasing=True) @ self.growth


def smoothed(times: np.ndarray, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The posterior mean of a line plus a random walk, whose size is the likeliest. `noise` is relative."""
    line, walk = np.vander(times, 2), np.minimum.outer(times, times)
    fits = []
    for wandering in WANDERINGS:
        covariance = wandering * walk + np.diag(noise)
        precision = np.linalg.inv(covariance)
        information = line.T @ precision @ line
        rest = values - line @ np.linalg.solve(information, line.T @ precision @ values)
        sizes = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
        nll = ((len(times) - 2) * np.log(max(rest @ precision @ rest, 1e-24)) + sizes) / 2
        fits.append((nll + WANDERING_EVIDENCE * (wandering > 0), values - noise * (precision @ rest)))
    return min(fits, key=lambda fit: fit[0])[1]


def backtested(times: np.ndarray, values: np.ndarray, noise: float) -> Forecast:
    """The rules that would have forecast the series well from its own past, and how their errors grew.

    A rule is a recent average and a share of the slope, which is the median one, so that a jump is no trend.
    Each counts by its likelihood: of every next step, and of 1 / `CHOOSING_HORIZON` longer forecasts.
    `noise` is the variance of one value about the level, which is no error of the forecast.
    """
    count = len(times)
    origins = np.arange(max(count // 2, 2), count)
    with np.errstate(invalid="ignore"):
        between = np.subtract.outer(values, values) / np.subtract.outer(times, times)
    slopes = np.array([np.nanmedian(between[: origin + 1, : origin + 1]) for origin in origins])[:, None]
    horizons, ages = times - times[origins, None], origins[:, None] - np.arange(count)
    rules = []
    for memory, share in product(MEMORIES, TREND_SHARES):
        weights = np.exp(-np.abs(ages) / memory) * (ages >= 0)
        detrended = values - share * slopes * horizons
        recent = np.average(detrended, axis=1, weights=weights)
        rules.append((recent[-1], share * slopes[-1, 0], detrended - recent[:, None]))
    levels, rises, errors = map(np.array, zip(*rules, strict=True))
    is_near = (ages == -1) | ((ages < 0) & (horizons <= CHOOSING_HORIZON))
    tests = ((ages == -1, len(origins) - 1), (is_near, 1 / CHOOSING_HORIZON))
    odds = softmax(
        sum(-count / 2 * np.log((errors[:, own] ** 2).mean(axis=1) + 1e-24) for own, count in tests)
    )
    level, slope, squares = odds @ levels, odds @ rises, np.tensordot(odds, errors, 1) ** 2
    is_tested = is_near | ((ages < 0) & (horizons <= TESTED_HORIZON))
    # Far errors are larger and fewer, and would otherwise decide the variance close by too.
    weights = 1 / (horizons[is_tested] + CHOOSING_HORIZON / 2)
    powers = np.vander(horizons[is_tested], 3, increasing=True)
    growth = nnls(powers * weights[:, None], (squares[is_tested] - noise) * weights)[0]
    return Forecast(float(level), float(slope), growth)
