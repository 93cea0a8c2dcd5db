"""The rows that each member validates on."""

import numpy as np

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.fitting.units import validation_units

STRETCHES = 100


def validation_masks(data: Dataset, members: int, settings: FitSettings) -> np.ndarray:
    """Which rows each member validates on, and so does not train on: (members, rows).

    Rows that belong together stay together. So do those close in time, whose noise is often shared.
    """
    units = validation_units(data) if settings.keep_together else data.groups
    if data.times is not None:
        moments, order = np.unique(data.times, return_inverse=True)
        units = order * min(STRETCHES, len(moments)) // len(moments)
    return partitions(np.arange(len(data)) if units is None else units, members, settings.seed)


def partitions(units: np.ndarray, members: int, seed: int) -> np.ndarray:
    """Members take the parts of a partition in turn, so that rows are out of bag equally often."""
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Validation needs at least two groups or times, and all rows share one.")
    parts = min(max(members, 5), 10, len(distinct))
    rng = np.random.default_rng(seed)
    rounds = [(rng.permutation(len(distinct)) % parts)[unit_of_row] for _ in range(0, members, parts)]
    return np.stack([rounds[member // parts] == member % parts for member in range(members)])
