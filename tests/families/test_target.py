import numpy as np
import pytest

from mnam.config.settings import FamilySettings, FitSettings, TrainerSettings
from mnam.families.gaussian import Gaussian
from mnam.families.target import learn_target

NOISE = np.random.default_rng(0).normal(size=2000)


def learnt(target, floor="auto", exact=True):
    settings = FitSettings(family=FamilySettings(exact=exact), trainer=TrainerSettings(variance_floor=floor))
    return learn_target("y", target, Gaussian(), settings)


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_standardising_keeps_the_digits(factor, shift):
    scale = learnt(y := factor * NOISE + shift)
    assert scale.standardise(y) == pytest.approx((NOISE - NOISE.mean()) / NOISE.std(), abs=1e-6)


@pytest.mark.parametrize(("spacing", "whole"), [(1, True), (0.5, False), (100, True)])
def test_no_mode_is_narrower_than_the_rounding_of_the_target(spacing, whole):
    scale = learnt(spacing * (2 * NOISE).round())
    assert scale.whole == whole and scale.unit * scale.likelihood.floor**0.5 == pytest.approx(
        0.29 * spacing, rel=0.01
    )


def test_a_pile_raises_the_floor_unless_it_is_a_point_mass_or_a_floor_is_given():
    capped = NOISE.clip(max=1.5)
    assert learnt(capped, exact=False).likelihood.floor > 10 * learnt(NOISE).likelihood.floor > 0
    assert learnt(capped).likelihood.floor == learnt(NOISE).likelihood.floor
    assert learnt(capped, 1e-9, exact=False).likelihood.floor == 1e-9
