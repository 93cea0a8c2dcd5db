"""Choosing among the families that fit a target."""

from mnam.families.catalogue import candidates
from mnam.families.family import Family
from mnam.fitting.encoding import Encoded
from mnam.training.task import Progress

NEAR_TIE = 0.01


def chosen_family(encoded: Encoded, progress: Progress) -> Family:
    return candidates(encoded.data, encoded.settings)[0]
