"""Targets that are taken for slips: far from all others, beyond their tail, and explained by no feature."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from mnam.columns.dataset import Dataset
from mnam.io.names import counted

TAIL_CHANCE = 4e-4
"""How often a power-law tail may lose its real maximum."""
WILD_GAP, SURE_GAP = 10, 180
"""The second needs no rows to show the tail: a Pareto(1.5) has it only by that same chance."""
FEATURE_CHANCE = 0.01
"""How often a slip may be kept because some feature seems to explain it."""
FEATURE_GAP = 3


def without_wild_rows(data: Dataset) -> tuple[Dataset, list[str]]:
    far = far_rows(data.target)
    if not len(wild := far[~is_explained(data.features, far)]):
        return data, []
    note = (
        f"Left {counted(len(wild), 'row')} out of training, with '{data.target_name}' over ten times further "
        f"from its median than in the others (up to about {max(data.target[wild], key=abs):.2g}), "
        "which no feature explains. Check for a typing or unit error."
    )
    return data.take(np.delete(np.arange(len(data)), wild)), [note]


def far_rows(target: np.ndarray) -> np.ndarray:
    """The few rows, if any, beyond a tenfold gap in distance from the median that the tail can't explain.

    In a power-law tail, the log-gap after the jth furthest value, times j, is exponential with the same mean
    for every j (Rényi). So the gaps further in say how likely this one is.
    """
    distance = np.abs(target - np.median(target))
    # Where most rows share one value, the few others are the events to predict.
    others = int(np.count_nonzero(distance))
    most, inner = (
        min(max(3, len(target) // 500), len(target) // 10, others // 4),
        max(int(2 * others**0.5), 10),
    )
    furthest = np.argsort(-distance)[: min(most + inner + 1, others)]
    gaps = -np.diff(np.log(distance[furthest]))
    for count in np.flatnonzero(gaps[:most] > np.log(WILD_GAP))[::-1] + 1:
        tail = gaps[count : count + inner]
        usual = tail @ np.arange(count + 1, count + 1 + len(tail))
        chance = (1 + count * gaps[count - 1] / max(usual, 1e-12)) ** -len(tail)
        if chance < TAIL_CHANCE / count**2 or gaps[count - 1] > np.log(SURE_GAP):
            return np.sort(furthest[:count])
    return furthest[:0]


def is_explained(features: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Which of these rows share a rare level or one end of a number, or are as far out in a feature."""
    found, total = np.zeros(len(rows), dtype=bool), len(features)
    for _, column in features.items() if len(rows) else ():
        for inside, tries in _neighbourhoods(column, rows):
            chance = tries * hypergeom.sf(inside[rows].sum() - 1, total, len(rows), inside.sum())
            found |= inside[rows] & (chance * features.shape[1] < FEATURE_CHANCE)
        if column.dtype.kind == "f":
            distance = (column - column.median()).abs().to_numpy()
            found |= distance[rows] > FEATURE_GAP * np.nanmax(np.delete(distance, rows), initial=0)
    return found


def _neighbourhoods(column: pd.Series, rows: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Sets of rows that one feature picks out, each with how many sets as small there were to pick from."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy() + 1
        counts = np.bincount(codes)
        return [
            (codes == own, int(np.count_nonzero(counts[counts <= counts[own]])))
            for own in np.unique(codes[rows])
        ]
    cuts = column.iloc[rows].dropna().unique()[:20]
    ends = [(side.to_numpy(), 2 * len(cuts)) for cut in cuts for side in (column >= cut, column <= cut)]
    return [*ends, (column.isna().to_numpy(), 1)]
