import numpy as np
import pytest

from mnam.config.settings import FamilySettings, FitSettings, TrainerSettings
from mnam.families.gaussian import Gaussian
from mnam.families.target import learn_target
from mnam.fitting.wild import wild_rows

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


def test_a_slip_is_wild_but_a_heavy_tail_and_a_rare_group_are_not():
    assert wild_rows(np.r_[NOISE[:5], 1e3, NOISE[5:], -1e5]).tolist() == [5, 2001]
    for target in (np.exp(2 * NOISE), NOISE + 500 * (np.arange(2000) < 20), np.r_[np.zeros(99), 1]):
        assert not len(wild_rows(target))


def test_the_few_events_of_a_mostly_zero_target_are_not_wild():
    assert not len(wild_rows(np.r_[np.zeros(97), 20, 300, 400]))
    assert wild_rows(np.r_[np.zeros(90), 1:10, 5000]).tolist() == [99]
