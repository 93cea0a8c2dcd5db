import numpy as np
import pytest
import torch
from scipy import stats

from mnam.families.poisson import Poisson


def test_a_count_whose_rate_is_in_doubt_is_a_negative_binomial():
    parameters = torch.full((2,), np.log(6), dtype=torch.float64), torch.tensor([0, 0.5], dtype=torch.float64)
    family, y, oracles = Poisson(), torch.tensor(4.0).double(), [stats.poisson(6), stats.nbinom(2, 1 / 4)]
    assert family.log_prob(y, *parameters).tolist() == pytest.approx([own.logpmf(4) for own in oracles])
    assert family.cdf(y, *parameters).tolist() == pytest.approx([own.cdf(4) for own in oracles])
    assert family.variance(*parameters).tolist() == pytest.approx([own.var() for own in oracles])
