"""Which rows are not independent, and so must stay on one side of every split."""

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset

BEYOND_CHANCE = 3
"""Equal rows are no coincidence once they are this many times as many as unrelated columns would give."""
FEWEST_UNITS = 30
"""With fewer distinct rows than this, holding some out would test only how the model extrapolates."""
LARGEST_SHARE = 0.02
"""Features that so many of the rows have, with different targets, are just a common case."""


def scoring_units(data: Dataset) -> np.ndarray | None:
    """Codes that folds keep together, so that scores hold for new ids and new rows."""
    return next((codes for codes in (data.groups, data.ids) if codes is not None), copies(data))


def validation_units(data: Dataset) -> np.ndarray | None:
    """The same, unless the id is a feature. Its effects can only be judged on ids that training has seen."""
    return copies(data) if data.id_name and data.groups is None else scoring_units(data)


def copies(data: Dataset) -> np.ndarray | None:
    """A code for each row, shared by those that are equal where chance cannot explain it. None if none is."""
    rows, columns = len(data), data.features.drop(columns=data.exposure_name or [])
    cells, chance = np.zeros(rows, dtype=np.int64), 1.0
    for _, column in columns.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        cells, chance = _combined(cells, codes), chance * _pairs(codes) / max(_pairs(np.zeros_like(codes)), 1)
        if cells.max() == rows - 1:
            return None
    targets = pd.factorize(data.target)[0]
    equal = _combined(cells, targets)
    are_many = cells.max() >= min(FEWEST_UNITS, rows / 4)
    if are_many and _pairs(cells) > BEYOND_CHANCE * chance * rows * (rows - 1) / 2:
        if data.id_name:
            # One id's rows often have the same features, and now and then the same target by chance.
            return equal if 2 * _pairs(equal) > _pairs(cells) or _is_fine(equal, targets) else None
        is_mixed = np.bincount(cells, ~pd.Series(equal).duplicated()) > 1
        is_common = (is_mixed & (np.bincount(cells) > max(LARGEST_SHARE * rows, FEWEST_UNITS)))[cells]
        return pd.factorize(np.where(is_common, -1 - np.arange(rows), cells))[0]
    # Among few distinct features, or where one column alone tells the rows apart, only a target with many
    # digits can show that a row is a copy.
    can_tell = equal.max() > 2 * cells.max() or (are_many and 2 * _pairs(equal) > _pairs(cells))
    return equal if can_tell and _is_fine(equal, targets) else None


def effective_rows(data: Dataset) -> float:
    """How many independent rows of equal weight would say as much (Kish)."""
    weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    if (codes := copies(data)) is not None:
        weights = np.bincount(codes, weights)
    return float(weights.sum() ** 2 / (weights @ weights))


def _is_fine(equal: np.ndarray, targets: np.ndarray) -> bool:
    """Whether some rows are equal, though rows with different features hardly ever share a target."""
    repeats, coincidences = len(equal) - 1 - equal.max(), equal.max() - targets.max()
    return bool(repeats > 0 and repeats > 10 * BEYOND_CHANCE * coincidences)


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _pairs(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / 2)
