"""Folds for cross-validation: plain, grouped or in time order."""

import numpy as np

from mnam.columns.dataset import Dataset
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.fitting.units import scoring_units


def folds(data: Dataset, settings: RunSettings) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test rows of each fold. In time order, the earliest block is never tested."""
    from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

    count, seed = settings.folds, settings.seed
    if data.times is not None:
        moments, order = np.unique(data.times, return_inverse=True)
        _require(len(moments), 2 * (count + 1), "distinct times", count)
        blocks = TimeSeriesSplit(count).split(moments)
        return [tuple(np.flatnonzero(np.isin(order, part)) for part in pair) for pair in blocks]  # type: ignore[misc]
    units = scoring_units(data) if settings.keep_together else data.groups
    if units is not None:
        _require(
            len(np.unique(units)), max(count, 4), "distinct rows" if data.groups is None else "groups", count
        )
        return list(GroupKFold(count, shuffle=True, random_state=seed).split(data.target, groups=units))
    _require(len(data), count, "rows", count)
    return list(KFold(count, shuffle=True, random_state=seed).split(data.target))


def featured_fold(data: Dataset, count: int) -> int:
    """The fold that stands for all. In time order it is the last, as the first learns from few rows."""
    return 0 if data.times is None else count - 1


def _require(have: int, need: int, what: str, count: int) -> None:
    if have < need:
        raise InputError(f"folds={count} needs at least {need} {what}, and the table has {have}.")
