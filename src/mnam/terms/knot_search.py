"""Where values lie among knots. A search for each value would take most of a large prediction's time."""

import numpy as np

MOST_CELLS = 2**14
VALUES_PER_CELL = 8
BLOCK = 2**15


def positions_among(knots: np.ndarray, values: np.ndarray, gap: float) -> np.ndarray:
    """2.25 a quarter of the way from knot 2 to knot 3, the nearest end beyond the knots, and `gap` for NaN.

    Many values are first put in the cells of an even grid. The answer is a straight line across any cell
    without a knot inside it, so only the few values in the other cells need a search.
    """
    cells, span = min(len(values) // VALUES_PER_CELL, MOST_CELLS), knots[-1] - knots[0]
    if cells < 8 * len(knots) or not 1e-200 < span < 1e200:
        return _searched(knots, values, gap)
    # With a power of two, whole numbers fall on the cells' edges.
    scale = 2.0 ** np.floor(np.log2(cells / span))
    marks = (knots - knots[0]) * scale
    edges = np.arange(int(marks[-1]) + 2.0)
    heights = np.interp(edges, marks, np.arange(len(knots)))
    slopes = np.diff(heights)
    slopes[marks[(marks % 1 > 0) | (np.diff(marks, prepend=-1) == 0)].astype(int)] = np.nan
    starts = heights[:-1] - slopes * edges[:-1]

    positions = np.empty(len(values), dtype=np.float32)
    with np.errstate(invalid="ignore"):
        for first in range(0, len(values), BLOCK):
            along = values[first : first + BLOCK].clip(knots[0], knots[-1])
            along -= knots[0]
            along *= scale
            cell = along.astype(np.intp)
            along *= slopes.take(cell, mode="clip")
            along += starts.take(cell, mode="clip")
            positions[first : first + BLOCK] = along
    unknown = np.flatnonzero(np.isnan(positions))
    positions[unknown] = _searched(knots, values[unknown], gap)
    return positions


def _searched(knots: np.ndarray, values: np.ndarray, gap: float) -> np.ndarray:
    return np.where(np.isnan(values), gap, np.interp(values, knots, np.arange(len(knots))))
