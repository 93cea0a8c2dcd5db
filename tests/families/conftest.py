"""Mixtures of every family on every kind of support, each beside the same one built from SciPy alone."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from scipy import special, stats

from mnam.families.distribution import Distribution
from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.families.support import Support

WHOLE = {"half": 0.5, "rounds": True}
SUPPORTS = {
    "plain": Support(),
    "zero": Support((0.0,)),
    "interior": Support((7.0,)),
    "two piles": Support((0.0, 14.0)),
    "floor": Support((3.0,), floor=3.0),
    "cap": Support((14.0,), cap=14.0),
    "floor and cap": Support((3.0, 14.0), floor=3.0, cap=14.0),
    "zero and cap": Support((0.0, 14.0), cap=14.0),
    "folded only": Support(floor=3.0, cap=14.0),
    "least": Support(least=0.0),
    "whole": Support(**WHOLE),
    "whole, least": Support(least=0.0, **WHOLE),
    "whole, piles": Support((0.0, 7.0), **WHOLE),
    "whole, floor and cap": Support((3.0, 14.0), floor=3.0, cap=14.0, **WHOLE),
}
CASES = [
    *(("gaussian", name) for name in SUPPORTS),
    *(("lognormal", name) for name in SUPPORTS if "least" not in name),
    *(("gamma", name) for name in ("plain", "zero", "interior", "two piles", "whole", "whole, piles")),
    ("poisson", "plain"),
    ("negative_binomial", "plain"),
]
SCIPY = {
    "gaussian": lambda mean, spread: stats.norm(mean, spread**0.5),
    "lognormal": lambda mean, spread: stats.lognorm(spread**0.5, scale=mean * np.exp(-spread / 2)),
    "poisson": lambda mean, spread: stats.poisson(mean),
    "negative_binomial": lambda mean, spread: stats.nbinom(1 / spread, 1 / (1 + mean * spread)),
    "gamma": lambda mean, spread: stats.gamma(1 / spread, scale=mean * spread),
}


@dataclass(frozen=True)
class Oracle:
    """One row: a draw of a mode is rounded, if it is, and then moved inside the bounds. Piles come last."""

    modes: object
    weights: np.ndarray
    support: Support

    @property
    def is_whole(self):
        return self.support.rounds or hasattr(self.modes, "pmf")

    def cdfs(self, y):
        """Each component's: (values, components)."""
        y, support = np.reshape(y, (-1, 1)), self.support
        below = self.modes.cdf(np.floor(y) + 0.5 if support.rounds else y)
        below = np.where(y < support.low, 0, np.where(y >= support.high, 1, below))
        return np.hstack([below, y >= np.array(support.piles)])

    def cdf(self, y):
        return self.cdfs(y) @ self.weights

    def joint(self, y):
        """Each component's weight times its probability of y or, if none has any, its density."""
        support = self.support
        if self.is_whole or y in (*support.piles, support.low, support.high):
            return self.weights * (self.cdfs(y) - self.cdfs(np.nextafter(y, -np.inf)))[0]
        return self.weights * np.r_[self.modes.pdf(y), np.zeros(len(support.piles))]

    def nodes(self, *breaks):
        """Gauss-Legendre nodes and weights on the line, in pieces within which the CDF is smooth."""
        support = self.support
        quantiles = self.modes.ppf(special.expit(np.linspace(-30, 30, 121))[:, None]).ravel()
        marks = np.r_[quantiles, support.piles, support.low, support.high, breaks, 0]
        marks = marks[np.isfinite(marks)]
        if self.is_whole:
            marks = np.r_[marks, np.arange(np.floor(marks.min()) - 1, min(marks.max() + 2, 20_000))]
        edges, (x, weights) = np.unique(marks)[:, None], np.polynomial.legendre.leggauss(4)
        halves = np.diff(edges, axis=0) / 2
        return (edges[:-1] + halves * (1 + x)).ravel(), (halves * weights).ravel()

    def moments(self):
        """Each component's mean and deviation."""
        t, weights = self.nodes()
        tails = (t > 0)[:, None] - self.cdfs(t)
        means, squares = weights @ tails, 2 * (weights * t) @ tails
        return means, np.sqrt((squares - means**2).clip(min=0))

    def crps(self, y):
        t, weights = self.nodes(y)
        return weights @ (self.cdf(t) - (t >= y)) ** 2


@dataclass(frozen=True)
class Case:
    """`means` and `spreads` are those of the ordinary modes, (rows, k), and `weights` has the piles too."""

    likelihood: Likelihood
    means: np.ndarray
    spreads: np.ndarray
    weights: np.ndarray

    @property
    def support(self):
        return self.likelihood.support

    @property
    def oracles(self):
        modes = map(SCIPY[self.likelihood.family.name], self.means, self.spreads)
        return [Oracle(*own, self.support) for own in zip(modes, self.weights, strict=True)]

    def mixture(self, exposure=None, dtype=torch.float64):
        family, piles = self.likelihood.family, len(self.support.piles)
        sums = (family.link_function.of(self.means), self.spreads)[: len(family.parameters)]
        arrays = (*(np.pad(x, ((0, 0), (0, piles)), constant_values=1) for x in sums), np.log(self.weights))
        *sums, log_weights = (torch.tensor(x.T, dtype=dtype)[None] for x in arrays)
        numbers = torch.tensor([[ORDINARY] * self.means.shape[1] + list(range(piles))])
        exposure = None if exposure is None else torch.tensor(exposure)
        return self.likelihood.mixture(tuple(sums), log_weights, numbers, exposure)

    def distribution(self, exposure=None):
        return Distribution(self.mixture(exposure))

    def with_support(self, **changes):
        return replace(self, likelihood=replace(self.likelihood, support=replace(self.support, **changes)))

    def targets(self):
        """Values that can occur: ordinary ones, and every pile and bound."""
        support = self.support
        ordinary = (4.0, 9.0, 13.0) if self.oracles[0].is_whole else (4.3, 9.0, 12.8)
        zero = [0.0] * self.likelihood.family.is_discrete
        return [y for y in (*ordinary, *zero, *support.piles, support.low, support.high) if np.isfinite(y)]


@pytest.fixture(scope="session")
def make_case(families):
    def make(name, support="plain", seed=0, rows=3, k=2, size=1.0):
        """Modes with means of 2 to 15 times `size`, and deviations of a quarter of that and more."""
        rng, support = np.random.default_rng(seed), SUPPORTS[support]
        means, spreads = size * rng.uniform(2, 15, (rows, k)), rng.uniform(0.25, 0.7, (rows, k)) ** 2
        weights = rng.dirichlet(np.full(k + len(support.piles), 2.0), rows)
        spreads = spreads * {"gaussian": means**2, "poisson": 0}.get(name, 1)
        return Case(Likelihood(families[name](), support=support), means, spreads, weights)

    return make


@pytest.fixture(scope="module", params=CASES, ids=": ".join)
def kind(request):
    """A family's name, and that of a support which it can have."""
    return request.param


@pytest.fixture(scope="module")
def case(kind, make_case):
    return make_case(*kind)
