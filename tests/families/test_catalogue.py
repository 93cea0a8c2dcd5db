"""Which families a target may have, and what is learnt about where it lies."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.families.catalogue import candidates
from mnam.families.support import Support
from mnam.families.target import learn_target

RNG = np.random.default_rng(0)
NOISE, COUNTS = RNG.normal(size=1000), RNG.poisson(3, 1000).astype(float)
AMOUNTS = 100 * np.exp(NOISE)
CLAIMS = AMOUNTS * (RNG.random(1000) < 0.3)


def allowed(target, exposed=False, **given):
    data = Dataset(pd.DataFrame({"e": np.ones(len(target))}), target, exposure_name="e" if exposed else None)
    return candidates(data, from_plain(FitSettings, given))


@pytest.mark.parametrize(
    ("target", "given", "names"),
    [
        (NOISE, {}, "gaussian"),
        (COUNTS - 1, {}, "gaussian"),
        (np.zeros(50), {}, "gaussian"),
        (100 + NOISE, {}, "gaussian"),
        ((4 + NOISE / 2).round(), {}, "gaussian"),
        (AMOUNTS, {}, "gaussian lognormal"),
        ((1000 * AMOUNTS).round(), {}, "gaussian lognormal"),
        (CLAIMS, {}, "gaussian lognormal"),
        (COUNTS, {}, "poisson negative_binomial gaussian"),
        (COUNTS, {"exposed": True}, "poisson negative_binomial"),
        (CLAIMS, {"exposed": True}, "lognormal"),
        (NOISE, {"exposed": True}, "gaussian"),
        (1.0 * (NOISE > 0.5), {}, "gaussian"),
        (1.0 * (NOISE > 2), {}, "poisson negative_binomial gaussian"),
        (AMOUNTS, {"model": {"name": "nam"}}, "gaussian"),
        (AMOUNTS, {"model": {"name": "pnam"}}, "gaussian"),
    ],
)
def test_auto_goes_by_the_kind_of_target(target, given, names):
    assert [family.name for family in allowed(target, **given)] == names.split()


def test_rare_counts_get_a_family_of_counts():
    assert allowed(RNG.poisson(0.1, 1000).astype(float))[0].name == "poisson"


@pytest.mark.parametrize(
    ("family", "stray", "words"),
    [
        ({"name": "lognormal"}, -2.5, "family=lognormal takes amounts of 0 or more, and 'y' holds -2.5"),
        ({"name": "poisson"}, 1.25, "family=poisson takes whole numbers of 0 or more, and 'y' holds 1.25"),
        ({"name": "negative_binomial"}, -1, "holds -1. Use family=auto"),
        ({"_target_": "my_family.Gamma"}, -3, "family=gamma takes amounts of 0 or more, and 'y' holds -3"),
    ],
)
def test_a_target_that_the_family_cannot_have_is_refused_with_an_example(family, stray, words, families):
    assert len(allowed(COUNTS, family=family)) == 1
    with pytest.raises(InputError, match=words):
        allowed(np.r_[COUNTS, stray], family=family)


def test_amounts_cannot_all_be_zero():
    with pytest.raises(InputError, match="only zeros"):
        allowed(np.zeros(50), family={"name": "lognormal"})


@pytest.mark.parametrize(
    ("target", "words"), [("builtins.dict", "must subclass"), ("mnam.families.Family", "abstract")]
)
def test_a_plugin_that_is_no_family_is_refused(target, words):
    with pytest.raises(InputError, match=words):
        allowed(NOISE, family={"_target_": target})


@pytest.mark.parametrize(
    ("name", "target", "given", "support"),
    [
        ("gaussian", NOISE, {}, Support()),
        ("gaussian", AMOUNTS, {}, Support(least=0)),
        ("gaussian", AMOUNTS, {"family": {"name": "gaussian"}}, Support()),
        ("gaussian", NOISE.clip(-1, 1), {}, Support((-1, 1), floor=-1, cap=1)),
        ("gaussian", NOISE.clip(-1, 1), {"k": 1}, Support(floor=-1, cap=1)),
        ("gaussian", NOISE.clip(-1, 1), {"family": {"exact": False}}, Support()),
        ("gaussian", NOISE.clip(-1, 1), {"model": {"name": "pnam"}}, Support()),
        ("gaussian", NOISE * (abs(NOISE) > 0.2), {}, Support((0,))),
        ("gaussian", (5 * NOISE).round(), {}, Support(half=0.5, rounds=True)),
        ("lognormal", CLAIMS.clip(max=200), {}, Support((0, 200), cap=200)),
        ("lognormal", np.r_[AMOUNTS, 0], {"k": 1}, Support((0,))),
        ("lognormal", CLAIMS, {"family": {"exact": False}}, Support((0,))),
        ("gamma", CLAIMS.clip(max=200), {}, Support((0, 200))),
        ("poisson", COUNTS * (CLAIMS > 0), {}, Support()),
    ],
)
def test_piles_bounds_and_whole_numbers_are_found(name, target, given, support, families):
    assert (
        learn_target("y", target, families[name](), from_plain(FitSettings, given)).likelihood.support
        == support
    )
