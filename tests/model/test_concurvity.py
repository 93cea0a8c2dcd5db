from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mnam.model.concurvity import concurvity


@given(st.integers(0, 999), st.integers(2, 6))
def test_one_mode_gives_the_papers_mean_absolute_correlation(seed, terms):
    parts = np.random.default_rng(seed).normal(size=(terms, 20)).cumsum(axis=0)
    expected = np.mean([abs(np.corrcoef(a, b)[0, 1]) for a, b in combinations(parts, 2)])
    found = concurvity(torch.tensor(parts)[None, None], torch.ones(1, 1, 20, dtype=torch.float64))
    assert found.item() == pytest.approx(expected)


def test_a_mixture_is_measured_within_each_mode_and_averaged_by_share():
    rng = np.random.default_rng(0)
    parts, mode = rng.normal(size=(2, 2, 50)), (rng.random(50) < 0.3).astype(int)
    expected = sum((mode == i).mean() * abs(np.corrcoef(parts[i][:, mode == i])[0, 1]) for i in range(2))
    found = concurvity(torch.tensor(parts)[None], torch.tensor(np.eye(2)[mode].T)[None])
    assert found.item() == pytest.approx(expected)


def test_a_constant_term_and_an_unused_mode_count_as_zero_with_finite_gradients():
    parts = torch.tensor([[1.0, 2, 3, 4], [2, 4, 6, 8], [5, 5, 5, 5]]).repeat(1, 2, 1, 1).requires_grad_()
    found = concurvity(parts, torch.tensor([[[1.0, 1, 1, 1], [0, 0, 0, 0]]]))
    found.backward()
    assert found.item() == pytest.approx(1 / 3) and parts.grad.isfinite().all()
