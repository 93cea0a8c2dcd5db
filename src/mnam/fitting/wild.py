"""Targets so far from all others that they are taken for slips."""

import numpy as np

from mnam.columns.dataset import Dataset
from mnam.io.names import counted

WILD_GAP = 10


def without_wild_rows(data: Dataset) -> tuple[Dataset, list[str]]:
    if not len(wild := wild_rows(data.target)):
        return data, []
    note = (
        f"Left {counted(len(wild), 'row')} out of training, with '{data.target_name}' over ten times further "
        f"from its median than in any other (up to about {max(data.target[wild], key=abs):.2g}). "
        "Check for a typing or unit error."
    )
    return data.take(np.delete(np.arange(len(data)), wild)), [note]


def wild_rows(target: np.ndarray) -> np.ndarray:
    """The few rows, if any, that lie over ten times further from the median than all the others.

    Such values are typing or unit errors far more often than data, and one of them sets the scale
    of the whole target. A heavy tail has no such gap, and a rare subgroup has more rows.
    """
    distance = np.abs(target - np.median(target))
    # Where most rows share one value, the few others are the events to predict.
    most = min(max(3, len(target) // 500), len(target) // 10, int(np.count_nonzero(distance)) // 4)
    furthest = np.argsort(distance)[: -most - 2 : -1]
    outer, inner = distance[furthest[:-1]], distance[furthest[1:]]
    gaps = np.flatnonzero(outer > WILD_GAP * inner)
    return np.sort(furthest[: gaps[-1] + 1 if len(gaps) else 0])
