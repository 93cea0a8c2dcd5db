"""The look-up of a term with two axes, beside one with one."""

import numpy as np
import pandas as pd
import torch
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from mnam.model.lookup import lookup
from mnam.terms.axes import Knots, Levels
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement
from mnam.terms.term import Term

A, B, C = Knots("a", knots=(0, 1, 3, 7)), Knots("b", knots=(-2, 0, 5)), Levels("c", levels=("u", "v"))
ENCODER = Encoder((Term("a:b", (A, B)), Term("b", (B,)), Term("c:a", (C, A))))
RNG = np.random.default_rng(0)
TABLE = RNG.normal(size=ENCODER.offsets[-1])
SURFACE, CURVE, BY_LEVEL = (
    TABLE[ENCODER.rows(i)].reshape(term.shape) for i, term in enumerate(ENCODER.terms)
)


def by_term(a, b, c):
    rows = Placement.of_features(pd.DataFrame({"a": a, "b": b, "c": pd.Categorical(c)}), ENCODER)
    table = torch.tensor(TABLE).float()[:, None]
    parts = lookup(table, rows.by_term())[..., 0].numpy()
    assert_allclose(lookup(table, rows)[:, 0], TABLE[0] + parts.sum(axis=1), atol=1e-5)
    return parts


def test_a_surface_is_bilinear_between_knots_and_flat_beyond():
    a, b = np.r_[RNG.uniform(-1, 8, 200), 0, 7, 3], np.r_[RNG.uniform(-3, 6, 200), -2, 5, 0]
    codes = RNG.integers(2, size=len(a))
    expected = [
        RegularGridInterpolator((A.knots, B.knots), SURFACE[:-1, :-1])((a.clip(0, 7), b.clip(-2, 5))),
        np.interp(b, B.knots, CURVE[:-1]),
        [np.interp(x, A.knots, BY_LEVEL[code, :-1]) for x, code in zip(a, codes, strict=True)],
    ]
    assert_allclose(by_term(a, b, np.array(C.levels)[codes]).T, expected, atol=1e-5)


def test_a_gap_or_a_new_level_on_one_axis_leaves_a_curve_along_the_other():
    expected = [
        [SURFACE[-1, :2].mean(), CURVE[:2].mean(), BY_LEVEL[0, -1]],
        [SURFACE[1:3, -1].mean(), CURVE[-1], BY_LEVEL[-1, 1:3].mean()],
        [SURFACE[-1, -1], CURVE[-1], BY_LEVEL[-2, -1]],
    ]
    assert_allclose(
        by_term([np.nan, 2, np.nan], [-1, np.nan, np.nan], ["u", "new", None]), expected, atol=1e-5
    )


def test_scaling_reaches_all_four_corners_of_a_term():
    rows = Placement.of(torch.tensor([[0.5, 1.25, 1.0, 0.75, 2.5]]), ENCODER)
    scaled = rows.scaled(factors := torch.tensor([[2.0, 0.0, 3.0]]))
    assert rows.n_terms == 3
    assert_allclose(scaled.by_term().weight.sum(dim=2), factors)
