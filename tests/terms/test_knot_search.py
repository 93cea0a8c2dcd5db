import numpy as np
import pytest
from numpy.testing import assert_allclose

from mnam.terms.knot_search import positions_among

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, 4, n),
    "whole": lambda rng, n: rng.poisson(9, n).astype(float),
    "tenths": lambda rng, n: rng.integers(-20, 20, n) / 10,
    "far from zero": lambda rng, n: 1e12 + rng.random(n),
    "huge": lambda rng, n: 1e250 * rng.normal(size=n),
    "tiny beside one far value": lambda rng, n: np.where(np.arange(n) == 0, -1e20, rng.normal(size=n)),
    "constant": lambda rng, n: np.full(n, 3.0),
}


@pytest.mark.parametrize("rows", [50, 70_000])
@pytest.mark.parametrize("name", DRAWS)
def test_positions_equal_plain_interpolation_and_are_whole_on_the_knots(name, rows):
    rng = np.random.default_rng(0)
    knots = np.unique(DRAWS[name](rng, 40))
    values = np.concatenate([knots, [np.nan, -1e300, 1e300], DRAWS[name](rng, rows)])
    expected = np.where(np.isnan(values), 99, np.interp(values, knots, np.arange(len(knots))))
    found = positions_among(knots, values, 99)
    assert_allclose(found, expected, rtol=0, atol=1e-5)
    assert found[: len(knots) + 3].tolist() == [*range(len(knots)), 99, 0, len(knots) - 1]
