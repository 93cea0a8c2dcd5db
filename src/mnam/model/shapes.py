"""Shape networks: one small network per numeric term and member, all run as one batch.

A shape network is built as `Shape(size, ...)` and maps the `rank` (in [0, 1]) and the standardised
`value` of some points, both (terms, points), to (terms, members, outputs, points).
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from mnam.config.settings import ShapeSettings
from mnam.model.layers import MemberLinear, uniform

MAX_COSINES = 24


@dataclass(frozen=True)
class ShapeSize:
    """What a shape network must produce. `knots` is each term's count, and `smoothness` each member's."""

    terms: int
    members: int
    outputs: int
    knots: Tensor
    smoothness: Tensor
    dropout: float = 0.0


class _Head(nn.Module):
    """The ReLU layers after a network's first, and its linear output."""

    def __init__(self, size: ShapeSize, hidden: tuple[int, ...]) -> None:
        super().__init__()
        networks = size.terms * size.members
        self.hidden = nn.ModuleList(MemberLinear(networks, *pair) for pair in pairwise(hidden))
        self.output = uniform(networks, size.outputs, hidden[-1], bound=hidden[-1] ** -0.5)
        self.dropout = nn.Dropout(size.dropout)
        self.leading = (size.terms, size.members)

    def forward(self, x: Tensor) -> Tensor:
        x = x.view(len(self.output), -1, x.shape[-1])
        for layer in self.hidden:
            x = layer(self.dropout(x)).relu_()
        return torch.bmm(self.output, self.dropout(x)).unflatten(0, self.leading)


class FastShape(nn.Module):
    """ReLU units over cosines of the rank, plus a slope on the value.

    Cosine j enters with amplitude j^-smoothness, so a smooth member learns its wiggles last. Ranks
    spend the network's detail where the rows are, and the slope carries a linear effect into a thin tail.
    """

    frequencies: Tensor
    amplitudes: Tensor
    points: Tensor | None = None
    """The ranks of the last call. Training passes the same knots at every step, so their inputs are kept."""

    def __init__(self, size: ShapeSize, hidden: tuple[int, ...]) -> None:
        super().__init__()
        order = torch.arange(1.0, min(int(size.knots.max()), MAX_COSINES) + 1)
        amplitudes = order ** -size.smoothness[:, None]
        amplitudes = amplitudes * 32**0.5 / amplitudes.norm(dim=1, keepdim=True)
        amplitudes = torch.cat([amplitudes, torch.tensor([0.5, 1.0]).expand(size.members, 2)], dim=1)
        self.register_buffer("frequencies", math.pi * order[:, None])
        self.register_buffer("amplitudes", amplitudes[:, None])
        self.first = uniform(size.terms, size.members, hidden[0], len(order) + 2, bound=32**-0.5)
        self.head = _Head(size, hidden)
        self.slope = nn.Parameter(torch.zeros(size.terms, size.members, size.outputs, 1))

    def forward(self, rank: Tensor, value: Tensor) -> Tensor:
        if rank is not self.points:
            waves, column = (self.frequencies * rank[:, None]).cos(), value[:, None]
            self.points, self.inputs = (
                rank,
                torch.cat([waves, column.clamp(-8, 8), torch.ones_like(column)], 1),
            )
        hidden = torch.bmm((self.first * self.amplitudes).flatten(1, 2), self.inputs).relu_()
        return torch.addcmul(self.head(hidden), self.slope, value[:, None, None], value=0.5)


class PaperShape(nn.Module):
    """The paper's network on the standardised value, with a first layer of ReLU or ExU units.

    A term uses at most twice as many first-layer units as it has distinct values. An ExU unit
    (Agarwal et al. 2021) is clip(exp(w) (x - b), 0, 1).
    """

    in_use: Tensor

    def __init__(self, size: ShapeSize, hidden: tuple[int, ...], exu: bool) -> None:
        super().__init__()
        first = (size.terms, size.members, hidden[0], 1)
        self.exu = exu
        self.weight = nn.Parameter(torch.normal(4.0, 0.5, first)) if exu else uniform(*first, bound=1)
        self.bias = nn.Parameter(torch.randn(first)) if exu else uniform(*first, bound=1)
        in_use = torch.arange(hidden[0]) < 2 * size.knots[:, None]
        self.register_buffer("in_use", in_use[:, None, :, None].float())
        self.head = _Head(size, hidden)

    def forward(self, rank: Tensor, value: Tensor) -> Tensor:
        x = value[:, None, None]
        if self.exu:
            return self.head((self.in_use * self.weight.exp() * (x - self.bias)).clamp(0, 1))
        return self.head(torch.addcmul(self.in_use * self.bias, self.in_use * self.weight, x).relu_())


def build_shape(settings: ShapeSettings, size: ShapeSize) -> nn.Module:
    if settings.plugin:
        return settings.plugin(size)
    if settings.name == "fast":
        return FastShape(size, settings.hidden)
    return PaperShape(size, settings.hidden, exu=settings.name == "exu")
