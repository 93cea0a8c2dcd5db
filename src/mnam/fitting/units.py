"""Which rows are not independent, and so must stay on one side of every split."""

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset

BEYOND_CHANCE = 3
"""Equal rows are no coincidence once they are this many times as many as unrelated columns would give."""
FEWEST_UNITS = 30
"""With fewer distinct rows than this, holding some out would test only how the model extrapolates."""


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
        cells, chance = _combined(cells, codes), chance * _share_of_pairs(codes)
        if cells.max() == rows - 1:
            return None
    targets = pd.factorize(data.target)[0]
    equal = _combined(cells, targets)
    # Rows that share their features but not their target, as trips along one route do, are ordinary.
    agree = 2 * _pairs(equal) > (1 + _share_of_pairs(targets)) * _pairs(cells)
    are_alike = agree and cells.max() >= min(FEWEST_UNITS, rows / 4)
    if are_alike and _share_of_pairs(cells) > BEYOND_CHANCE * chance:
        # By their features alone, since splits that follow the target would leak it.
        return cells
    # Otherwise only a target with many digits can show that a row is a copy.
    can_tell = are_alike or equal.max() > 2 * cells.max()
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


def _share_of_pairs(codes: np.ndarray) -> float:
    """The chance that two rows have the same code."""
    return _pairs(codes) / max(len(codes) * (len(codes) - 1) / 2, 1)
