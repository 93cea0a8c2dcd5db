"""What the families of counts share."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from mnam.families.family import Family

if TYPE_CHECKING:
    from mnam.families.mixture import Mixture

LEAST_SCALE = 0.5
"""A rare count says little about its row's rate, so the guesses vary far less than the rates do."""


class Counts(Family):
    link = "log"
    is_discrete = True
    takes = "whole numbers of 0 or more"

    def can_have(self, target: np.ndarray) -> np.ndarray:
        return (target >= 0) & (target % 1 == 0)

    def first_guesses(self, target: np.ndarray, exposure: np.ndarray | float) -> np.ndarray:
        """The rate's posterior mean under an exponential prior, which is positive for a count of zero."""
        rate = (target.sum() + 0.5) / np.broadcast_to(exposure, target.shape).sum()
        return np.log((target + 1) / (exposure + 1 / rate))

    def standardisation(self, guesses: np.ndarray) -> tuple[float, float]:
        return float(guesses.mean()), max(float(guesses.std()), LEAST_SCALE)

    def score(self, modes: "Mixture", target: Tensor) -> Tensor:
        """The NLL beyond that of a Poisson whose mean is the target: for one Poisson, half its deviance.

        CRPS hardly notices the rate of a small count, and would need a sum over all counts.
        """
        y = target.double().reshape(-1, target.shape[-1])
        return modes.nll(target) + (torch.xlogy(y, y) - y - (y + 1).lgamma()).to(target.dtype)
