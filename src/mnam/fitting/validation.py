"""The rows that each member validates on: plain, grouped or in time order."""

import numpy as np

from mnam.columns.dataset import Dataset
from mnam.errors import InputError


def validation_masks(data: Dataset, members: int, seed: int) -> np.ndarray:
    """Which rows each member validates on, and so does not train on: (members, rows).

    Members take the parts of a partition in turn, so that rows are out of bag equally often. In time
    order each validates on the latest 5% to 20% instead.
    """
    units = next(u for u in (data.times, data.groups, np.arange(len(data))) if u is not None)
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("Validation needs at least two groups or times, and all rows share one.")
    if data.times is not None:
        held = np.ceil(np.linspace(0.2, 0.05, members) * len(distinct))
        return unit_of_row >= len(distinct) - held[:, None]
    parts = min(max(members, 5), 10, len(distinct))
    rng = np.random.default_rng(seed)
    rounds = [(rng.permutation(len(distinct)) % parts)[unit_of_row] for _ in range(0, members, parts)]
    return np.stack([rounds[member // parts] == member % parts for member in range(members)])
