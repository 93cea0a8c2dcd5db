"""Generated tables. Each function takes a number of rows and a generator, and names its target `y`."""

import numpy as np
import pandas as pd
from numpy.random import Generator

FOUR_CURVE_NOISE = np.array([0.5, 0.1, 0.5, 0.1])
FOUR_CURVE_REPEATS = np.array([[48, 0, 0, 0], [0, 48, 0, 0], [16, 16, 24, 0], [8, 4, 16, 20]])
"""How often the grid of x1 is repeated, for each value of x2 (rows) and each curve (columns)."""


def four_curves(x1: np.ndarray) -> np.ndarray:
    """The true means of `synthetic`: (rows, 4)."""
    return np.stack([np.cos(2 * x1) - 4, np.sin(x1 / 2), np.cos(x1) + 9, np.sin(4 * x1) + 4], axis=1)


def synthetic(rows: int | None, rng: Generator) -> pd.DataFrame:
    """The MNAM paper's Figure 6: four curves in x1, of which x2 decides the odds. 25,200 rows in full."""
    grid = np.arange(0, 4 * np.pi, 0.1).round(1)
    cell = np.repeat(np.arange(16), FOUR_CURVE_REPEATS.ravel() * len(grid))
    x1, (x2, curve) = np.resize(grid, len(cell)), np.divmod(cell, 4)
    y = rng.normal(four_curves(x1)[np.arange(len(x1)), curve], FOUR_CURVE_NOISE[curve])
    frame = pd.DataFrame({"x1": x1, "x2": x2.astype(float), "y": y})
    return (
        frame.sample(rows, replace=rows > len(frame), random_state=rng, ignore_index=True) if rows else frame
    )


def side_effect(rows: int | None, rng: Generator) -> pd.DataFrame:
    """Glucose after a medicine, where 1% of patients react strongly and nothing marks them."""
    rows = rows or 10_000
    dose, age = rng.uniform(0, 10, rows), rng.uniform(20, 80, rows).round()
    reacts = rng.permutation(rows) < round(rows / 100)
    y = rng.normal(90 + 0.2 * age - dose + reacts * (60 + 4 * dose), 6)
    return pd.DataFrame({"dose": dose, "age": age, "y": y})


def linear(rows: int | None, rng: Generator) -> pd.DataFrame:
    """y = 2x + noise."""
    x = rng.uniform(-3, 3, rows or 2_000)
    return pd.DataFrame({"x": x, "y": rng.normal(2 * x, 0.5)})


def nonlinear(rows: int | None, rng: Generator) -> pd.DataFrame:
    """y = 3 sin 2x + noise."""
    x = rng.uniform(-3, 3, rows or 2_000)
    return pd.DataFrame({"x": x, "y": rng.normal(3 * np.sin(2 * x), 0.5)})


def bimodal(rows: int | None, rng: Generator) -> pd.DataFrame:
    """y = 4 + sin 2x or -1 - x^2 / 2, by the toss of a coin, + noise."""
    x = rng.uniform(-3, 3, rows or 2_000)
    mean = np.where(rng.random(len(x)) < 0.5, 4 + np.sin(2 * x), -1 - x**2 / 2)
    return pd.DataFrame({"x": x, "y": rng.normal(mean, 0.5)})


def twins(rows: int | None, rng: Generator) -> pd.DataFrame:
    """The concurvity paper's first toy: y = x1, and x2 is a copy of x1."""
    x = rng.uniform(-1, 1, rows or 10_000)
    return pd.DataFrame({"x1": x, "x2": x, "y": x})


def independent(rows: int | None, rng: Generator) -> pd.DataFrame:
    """The first toy's control: y = x1, and x2 has nothing to do with either."""
    frame = twins(rows, rng)
    return frame.assign(x2=rng.uniform(-1, 1, len(frame)))


def absolute(rows: int | None, rng: Generator) -> pd.DataFrame:
    """The second toy: y = x2 = |x1|. The features are uncorrelated, and yet redundant."""
    x = rng.normal(0, 2, rows or 10_000)
    return pd.DataFrame({"x1": x, "x2": np.abs(x), "y": np.abs(x)})


def seasonal(rows: int | None, rng: Generator) -> pd.DataFrame:
    """Hourly, standardised: 1 at weekends, plus 0.5 from 9 to 17 o'clock. Hour 0 starts a Monday."""
    t = np.arange(rows or 5_000)
    y = (t % 168 >= 120) + 0.5 * ((t % 24 >= 9) & (t % 24 <= 17))
    return pd.DataFrame({"t": t.astype(float), "y": (y - y.mean()) / (y.std() or 1)})
