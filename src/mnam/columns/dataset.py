"""A table that is ready to learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Dataset:
    """Typed features and a finite target, with the optional columns that steer training.

    Each feature is float64 (NaN is missing), `category` with text labels, or timezone-free `datetime64`.
    `groups` holds whole-number codes, and `times` numbers that order the rows. `time_name` is the
    feature, if any, that `times` came from. `exposure_name` is the feature, if any, that the mean is
    proportional to. It is above zero, and gets no term. `ids` has the codes of a repeated id, and
    `id_name` is its feature, if it is one.
    """

    features: pd.DataFrame
    target: np.ndarray
    target_name: str = "y"
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    time_name: str | None = None
    exposure_name: str | None = None
    ids: np.ndarray | None = None
    id_name: str | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The same table with only these rows."""
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            target=self.target[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            ids=None if self.ids is None else self.ids[rows],
            times=None if self.times is None else self.times[rows],
        )


def at_most(rows: np.ndarray, most: int) -> np.ndarray:
    """These rows, or a random part of them in order. A stride could follow a cycle in the table."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
