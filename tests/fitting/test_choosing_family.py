"""`family=auto` on tables whose true family is known."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.fitting.choosing_family import chosen_family
from mnam.fitting.encoding import Encoded

ROWS = 1500
TRUTHS = {
    "gaussian": lambda rng, a, b: rng.normal(10 + 4 * a + 4 * b, 0.4),
    "lognormal": lambda rng, a, b: rng.lognormal(a + b, 0.5),
    "poisson": lambda rng, a, b: rng.poisson(np.exp(0.5 + a + b)),
    "negative_binomial": lambda rng, a, b: rng.poisson(rng.gamma(1, np.exp(1 + a + b))),
}


def choose(truth, unit=1, **given):
    """The family, and the stages that were run to choose it."""
    rng, stages = np.random.default_rng(0), set()
    features = pd.DataFrame(rng.uniform(-1, 1, (ROWS, 2)), columns=["a", "b"])
    data = Dataset(features, unit * TRUTHS[truth](rng, *features.to_numpy().T).astype(float))
    settings = from_plain(
        FitSettings, {"members": 4, "steps": 180, "k": 2, "shape": {"smoothness": 2}, **given}
    )
    entrant = chosen_family(Encoded.of(data, settings), lambda stage, done: stages.add(stage))
    return entrant.target.family.name, stages


@pytest.mark.parametrize("truth", TRUTHS)
def test_it_finds_the_true_family(truth):
    assert choose(truth)[0] == truth


@pytest.mark.parametrize(("truth", "unit"), [("gaussian", 1e-6), ("lognormal", 1e6)])
def test_the_targets_unit_does_not_matter(truth, unit):
    assert choose(truth, unit)[0] == truth


def test_nothing_is_trained_where_one_family_fits():
    assert choose("lognormal", unit=-1) == ("gaussian", set())
    assert choose("lognormal", model={"name": "pnam"}) == ("gaussian", set())
    assert choose("gaussian", family={"name": "lognormal"}) == ("lognormal", set())
