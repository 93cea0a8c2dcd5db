"""The trainable pieces of the table. Each returns the table rows that it fills, and their raw values."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from mnam.terms.axes import Knots, Phase, Trend
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement
from mnam.terms.term import Term

POINTS_AT_ONCE = 4096
LEVEL_PRIOR_ROWS = 6.0
TREND_GAIN = 5.0

Filled = tuple[Tensor, Tensor]
"""Table row numbers (n,) and their values (members, outputs, n)."""


class CurveBlock(nn.Module):
    """The knots of several numeric terms, padded to one length and run through one shape network."""

    rank: Tensor
    value: Tensor
    rows: Tensor
    slots: Tensor

    def __init__(self, encoder: Encoder, indices: list[int], shape: nn.Module) -> None:
        super().__init__()
        terms = [encoder.terms[index] for index in indices]
        length = max(len(term.axis.knots) for term in terms)
        inputs = [
            np.pad(_inputs(term), ((0, 0), (0, length - len(term.axis.knots))), "edge") for term in terms
        ]
        rank, value = torch.tensor(np.stack(inputs, axis=1), dtype=torch.float32)
        self.register_buffer("rank", rank)
        self.register_buffer("value", value)
        knots = np.minimum(np.arange(length), [[len(term.axis.knots) - 1] for term in terms])
        self.register_buffer("rows", torch.from_numpy(encoder.offsets[indices, None] + knots))
        self.register_buffer("slots", torch.tensor(indices) + 1)
        self.shape = shape

    def forward(self, batch: Placement | None) -> Filled:
        """All knots, or with a batch, just the one that each of its rows sits on."""
        rows, rank, value = self.rows, self.rank, self.value
        if batch is not None:
            knots = (batch.index[:, self.slots].T - rows[:, :1]).clamp(max=rows.shape[1] - 1)
            rows, rank, value = (x.gather(1, knots) for x in (rows, rank, value))
        if rank.shape[1] <= POINTS_AT_ONCE:
            values = self.shape(rank, value)
        else:
            pieces = (x.split(POINTS_AT_ONCE, dim=1) for x in (rank, value))
            values = torch.cat(list(map(self.shape, *pieces)), dim=-1)
        return rows.flatten(), values.permute(1, 2, 0, 3).flatten(2)


def _inputs(term: Term) -> np.ndarray:
    """A knot's rank, halfway between its rank among rows and among knots, and its standardised value."""
    axis = cast(Knots, term.axis)
    counts = np.array(term.counts[: len(axis.knots)])
    among_rows = counts.cumsum() - counts / 2 - counts[0] / 2
    rank = (among_rows / (among_rows[-1] or 1) + np.linspace(0, 1, len(counts))) / 2
    return np.stack([rank, axis.standardised(np.array(axis.knots))])


class LevelBlock(nn.Module):
    """Free values for each level of a category, and for each term's "missing".

    A level with n rows moves at n / (n + prior) of full speed, so that early stopping leaves a rare one
    near zero. The prior grows with a member's smoothness and with the number of levels in the term,
    and with the `rarity` of the rows that say anything.
    """

    rows: Tensor
    speed: Tensor
    terms: Tensor

    def __init__(self, encoder: Encoder, smoothness: Tensor, outputs: int, rarity: int) -> None:
        super().__init__()
        rows, ratios, terms = [], [], []
        for index, (term, offset) in enumerate(zip(encoder.terms, encoder.offsets, strict=False)):
            own = [row for row in range(len(term.axis.knots), term.size) if term.counts[row]]
            prior = LEVEL_PRIOR_ROWS * rarity * len(own) / (len(own) + 30)
            rows += [offset + row for row in own]
            terms += [index] * len(own)
            ratios += [prior / term.counts[row] for row in own]
        self.register_buffer("rows", torch.tensor(rows, dtype=torch.long))
        self.register_buffer("speed", 1 / (1 + torch.tensor(ratios) * (1 + smoothness[:, None, None])))
        self.register_buffer("terms", torch.tensor(terms, dtype=torch.long))
        # Adam's steps have one size, and alone would never carry a level more than two deviations away.
        self.log_gain = nn.Parameter(torch.zeros(len(smoothness), 1, len(encoder.terms)))
        self.values = nn.Parameter(0.1 * torch.randn(len(smoothness), outputs, len(rows)))

    def forward(self, batch: Placement | None) -> Filled:
        return self.rows, self.values * (self.speed * (0.7 * self.log_gain).exp().index_select(2, self.terms))


class BasisBlock(nn.Module):
    """One term as a weighted sum of fixed functions, the columns of `basis`, at its first table rows.

    Each row of `routing` (sums, outputs) is one such sum, and says which outputs it goes to.
    """

    rows: Tensor
    basis: Tensor
    routing: Tensor

    def __init__(self, rows: slice, basis: Tensor, members: int, routing: Tensor) -> None:
        super().__init__()
        self.register_buffer("rows", rows.start + torch.arange(len(basis)))
        self.register_buffer("basis", basis.float())
        self.register_buffer("routing", routing)
        self.weights = nn.Parameter(torch.zeros(members, len(routing), basis.shape[1]))

    def forward(self, batch: Placement | None) -> Filled:
        return self.rows, self.routing.T @ (self.weights @ self.basis.T)


def fourier_basis(axis: Phase, rivals: list[Phase]) -> Tensor:
    """It leaves out the frequencies that the `rivals` on its column with shorter periods have too."""
    orders = torch.arange(1, axis.order + 1, dtype=torch.float64)
    for other in rivals:
        if other.column == axis.column and other.period < axis.period:
            theirs = orders * other.period / axis.period
            orders = orders[((theirs - theirs.round()).abs() > 1e-9) | (theirs > other.order + 0.5)]
    angles = torch.tensor(axis.knots, dtype=torch.float64)[:, None] * orders * (2 * torch.pi / axis.period)
    return torch.cat([angles.cos(), angles.sin()], dim=1) / axis.order**0.5


def line_basis(axis: Trend) -> Tensor:
    return TREND_GAIN * torch.from_numpy(axis.standardised(np.array(axis.knots)))[:, None]
