"""Where a target's values lie: its piles, its bounds, and whether they are whole numbers."""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor

PILE_SHARE, PILE_ROWS, PILE_RATIO = 0.02, 20, 3
"""A pile has at least this share and this number of the rows, and this many times those of its rivals."""
NEIGHBOURS = 3


@dataclass(frozen=True)
class Support:
    """Each of `piles` is the value of one mode that has no width.

    What the other modes put beyond `floor` or `cap` falls on that bound, and their means allow for it.
    `least` is a bound that holds no pile. Next to nothing falls on it, so means are left as they are.
    `half` is half the distance between whole numbers where draws are rounded to them, and otherwise 0.
    `rounds` is false on the scale of training, which treats such a target as continuous between its bounds.
    """

    piles: tuple[float, ...] = ()
    floor: float | None = None
    cap: float | None = None
    least: float | None = None
    half: float = 0.0
    rounds: bool = False

    @property
    def low(self) -> float:
        return next((bound for bound in (self.floor, self.least) if bound is not None), -math.inf)

    @property
    def high(self) -> float:
        return math.inf if self.cap is None else self.cap

    @property
    def masses(self) -> list[float]:
        """The values that have a probability of their own, through a mode or as a bound."""
        return sorted({x for x in (*self.piles, self.floor, self.cap) if x is not None})

    def snapped(self, values: Tensor) -> Tensor:
        """The values that draws of the modes stand for."""
        if self.rounds:
            values = (values - 0.5).ceil() + 0.0
        values = values.masked_fill(values <= self.low + self.half, self.low)
        return values.masked_fill(values > self.high - self.half, self.high)

    def for_training(self, origin: float, unit: float) -> "Support":
        """For a target that is measured as (y - origin) / unit, in single precision."""

        def moved(value: float) -> float:
            return float(np.float32((value - origin) / unit))

        floor, cap = (None if bound is None else moved(bound) for bound in (self.floor, self.cap))
        return Support(tuple(map(moved, self.piles)), floor, cap, half=self.half / unit)


def commonest(target: np.ndarray) -> float | None:
    """The one value that is far more common than any other."""
    values, counts = np.unique(target, return_counts=True)
    top = int(counts.argmax())
    return float(values[top]) if _stands_out(counts[top], np.delete(counts, top), len(target)) else None


def piles(target: np.ndarray) -> list[float]:
    """The values that rows pile up on, the largest pile first.

    They are the commonest value if it stands out from all others, and either end, such as a zero or a
    cap, if it stands out from its neighbours. One value at least is left for the modes.
    """
    values, counts = np.unique(target, return_counts=True)
    rivals = {0: counts[1:][:NEIGHBOURS], len(values) - 1: counts[:-1][-NEIGHBOURS:]}
    rivals.setdefault(top := int(counts.argmax()), np.delete(counts, top))
    found = [index for index, others in rivals.items() if _stands_out(counts[index], others, len(target))]
    return [float(values[index]) for index in sorted(found, key=lambda i: -counts[i])[: len(values) - 1]]


def _stands_out(count: int, rivals: np.ndarray, rows: int) -> bool:
    return count >= max(PILE_ROWS, PILE_SHARE * rows, PILE_RATIO * rivals.max(initial=0))
