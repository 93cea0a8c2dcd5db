"""What is learnt about the target before any model: its scale, its resolution and its wild values."""

from dataclasses import dataclass

import numpy as np

WILD_GAP = 10
SMALLEST_FLOOR = 1e-6
POINT_MASS_FLOOR = 1e-3
POINT_MASS_SHARE = 0.02


@dataclass(frozen=True)
class TargetScale:
    """The model sees (target - centre) / scale. `floor` is the least variance of a mode on that scale."""

    name: str
    centre: float
    scale: float
    floor: float
    whole: bool

    def standardise(self, target: np.ndarray) -> np.ndarray:
        return ((target - self.centre) / self.scale).astype(np.float32)


def learn_scale(name: str, target: np.ndarray, floor: float | None = None) -> TargetScale:
    """Standardise the target, and unless one is given, find a floor that no mode can collapse under."""
    scale = float(target.std()) or max(abs(float(target[0])), 1.0) * 1e-6
    values, counts = np.unique(target, return_counts=True)
    if floor is None:
        floor = SMALLEST_FLOOR
        if counts.max() >= max(5, POINT_MASS_SHARE * len(target)):
            floor = POINT_MASS_FLOOR
        if len(values) > 1:
            # A target on a grid has been rounded, and rounding alone has a variance of spacing^2 / 12.
            gaps = np.diff(values)
            spacing = (
                np.quantile(gaps, 0.25, method="lower") if 2 * len(values) <= len(target) else gaps.min()
            )
            floor = max(floor, min(float(spacing / scale) ** 2 / 12, 0.5))
    return TargetScale(name, float(target.mean()), scale, floor, whole=bool((values % 1 == 0).all()))


def point_mass(target: np.ndarray) -> float | None:
    """The one value, such as a cap or a zero, that is far more common than any other."""
    values, counts = np.unique(target, return_counts=True)
    second, first = np.sort(np.append(counts, 0))[-2:]
    stands_out = first >= max(20, POINT_MASS_SHARE * len(target), 3 * second)
    return float(values[counts.argmax()]) if stands_out else None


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
