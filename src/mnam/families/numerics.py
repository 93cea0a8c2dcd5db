"""Small functions that several families share."""

import math

from torch import Tensor

IMPOSSIBLE = -1e6
"""The log-probability of what cannot happen: finite, so that zero times it is still zero."""
TINY = 1e-30
"""Stands in for zero under a logarithm or a fraction bar, in single precision too."""


def is_possible(log_probability: Tensor) -> Tensor:
    return log_probability > IMPOSSIBLE / 2


def fast_exp(x: Tensor) -> Tensor:
    """Through `exp2`, since on some processors torch's `exp` is 3 times slower, and 30 on underflow."""
    return (x * math.log2(math.e)).exp2()


def normal_cdf(z: Tensor) -> Tensor:
    """Through `erfc`, which keeps its digits in the lower tail but is slow on underflow."""
    x = z * -(0.5**0.5)
    return (x.clamp(-8, 8) if x.element_size() == 4 else x).erfc() / 2
