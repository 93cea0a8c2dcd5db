"""A linear layer with separate weights for each of many small networks."""

import torch
from torch import Tensor, nn


def uniform(*shape: int, bound: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class MemberLinear(nn.Module):
    """(networks, inputs, points) to (networks, outputs, points), initialised as `nn.Linear` is."""

    def __init__(self, networks: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = uniform(networks, outputs, inputs, bound=inputs**-0.5)
        self.bias = uniform(networks, outputs, 1, bound=inputs**-0.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, x)
