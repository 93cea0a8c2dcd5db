"""Each member's Gaussian mixture on a batch of rows, on the standardised scale."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

LOG_2PI = math.log(2 * math.pi)
PRUNED = -1e6
"""The log-odds of a mode that has been pruned: finite, so that zero times it is still zero."""


def is_active(log_odds: Tensor) -> Tensor:
    """Which modes are not pruned, from their log-prior or their log-probabilities."""
    return log_odds > PRUNED / 2


@dataclass(frozen=True)
class Modes:
    """Means, variances and log-probabilities, each (members, k, rows).

    A target is (rows,), or (members, 1, rows) when each member has rows of its own.
    """

    means: Tensor
    variances: Tensor
    log_weights: Tensor

    def weights(self) -> Tensor:
        return fast_exp(self.log_weights)

    def gaussian_nll(self, target: Tensor) -> Tensor:
        """Each mode's negative log-density at the target (the paper's GNLL): (members, k, rows)."""
        error = self.means - target
        return 0.5 * (torch.addcdiv(self.variances.log(), error * error, self.variances) + LOG_2PI)

    def nll(self, target: Tensor) -> Tensor:
        """The mixture's negative log-density: (members, rows)."""
        return -(self.log_weights - self.gaussian_nll(target)).logsumexp(dim=1)

    def posterior(self, target: Tensor) -> Tensor:
        """The probability of each mode once the target is known (equation 2): (members, k, rows)."""
        return (self.log_weights - self.gaussian_nll(target)).softmax(dim=1)

    def mean(self) -> Tensor:
        """(members, rows)"""
        return (self.weights() * self.means).sum(dim=1)

    def crps(self, target: Tensor) -> Tensor:
        """E|X - y| - E|X - X'| / 2, in closed form (Grimit et al. 2006): (members, rows)."""
        weights, means, variances = self.weights(), self.means, self.variances
        score = weights * (_mean_absolute(means - target, variances) - weights * (variances / math.pi).sqrt())
        score = score.sum(dim=1)
        # Each pair once, a diagonal at a time, so that memory does not grow with the square of k.
        for gap in range(1, means.shape[1]):
            apart = _mean_absolute(means[:, gap:] - means[:, :-gap], variances[:, gap:] + variances[:, :-gap])
            score = score - (weights[:, gap:] * weights[:, :-gap] * apart).sum(dim=1)
        return score

    def pooled(self) -> "Modes":
        """The equal-weight pool of all members, as one member with all their modes."""
        log_weights = self.log_weights - math.log(len(self.means))
        return Modes(*(x.flatten(0, 1)[None] for x in (self.means, self.variances, log_weights)))


def fast_exp(x: Tensor) -> Tensor:
    """Through `exp2`, since on some processors torch's `exp` is 3 times slower, and 30 on underflow."""
    return (x * math.log2(math.e)).exp2()


def _mean_absolute(mean: Tensor, variance: Tensor) -> Tensor:
    """E|X| for a Gaussian X."""
    width = (2 * variance).sqrt()
    z = mean / width
    return torch.addcmul(mean * z.erf(), width, fast_exp(-z * z), value=math.pi**-0.5)
