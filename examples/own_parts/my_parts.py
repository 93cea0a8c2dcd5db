"""A data loader, a shape network, a gate and a penalty for mnam. docs/extending.md explains each."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from mnam.model.shapes import ShapeSize
from mnam.training.penalties import Step


def load_doses(patients: int) -> pd.DataFrame:
    """Half of the patients respond to a drug, and half do not."""
    rng = np.random.default_rng(0)
    dose, age = rng.uniform(0, 10, patients), rng.uniform(20, 80, patients)
    response = rng.integers(2, size=patients) * np.sqrt(dose) + age / 40 + rng.normal(0, 0.2, patients)
    return pd.DataFrame({"dose": dose, "age": age, "response": response})


class PolynomialShape(nn.Module):
    """A polynomial in each feature's rank."""

    def __init__(self, size: ShapeSize, degree: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.1 * torch.randn(size.terms, size.members, size.outputs, degree + 1))

    def forward(self, rank: Tensor, value: Tensor) -> Tensor:
        powers = torch.linalg.vander(2 * rank - 1, N=self.weight.shape[-1])
        return torch.einsum("tmod,tpd->tmop", self.weight, powers)


class TemperedGate(nn.Module):
    """Additive log-odds, with a temperature that each member learns."""

    def __init__(self, members: int, k: int) -> None:
        super().__init__()
        self.latent = k
        self.log_temperature = nn.Parameter(torch.zeros(members, 1, 1))

    def forward(self, latent: Tensor) -> Tensor:
        return latent / self.log_temperature.exp()


class AbsolutePenalty:
    """The mean absolute contribution of a term to a mode's mean."""

    def __init__(self, strength: float) -> None:
        self.strength = strength

    def __call__(self, step: Step) -> Tensor:
        per_row = step.contributions().abs().mean(dim=(1, 2))
        return self.strength * (per_row * step.weights).mean(dim=1)
