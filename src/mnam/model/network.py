"""The trainable ensemble: it turns its parameters into `Tables`."""

import math
from collections import defaultdict
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, pad, softplus

from mnam.config.settings import FitSettings
from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.model.blocks import BasisBlock, CurveBlock, LevelBlock, fourier_basis, line_basis
from mnam.model.gates import build_gate
from mnam.model.lookup import transposed
from mnam.model.shapes import ShapeSize, build_shape
from mnam.model.tables import Tables
from mnam.terms.axes import Knots, Phase, Trend
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement

MEAN_GAIN, LATENT_GAIN, SCALE_GAIN = 0.5, 3.0, 2.0
"""Adam moves all parameters at one speed, but log-odds have further to go than means."""
STARTING_VARIANCE = 0.1
FULL_SPEED_TERMS = 10


class MeanColumns(nn.Module):
    """The curves of the modes' means. `centres` (members, k) are their first intercepts."""

    gains: Tensor
    pinned: Tensor

    def __init__(self, centres: Tensor, gain: float) -> None:
        super().__init__()
        self.register_buffer("gains", torch.full((centres.shape[1], 1), gain))
        self.register_buffer("pinned", torch.zeros(centres.shape[1], 1))
        self.intercept = nn.Parameter(centres / gain)

    def forward(self, raw: Tensor) -> Tensor:
        return torch.addcmul(pad(self.pinned, (0, raw.shape[2] - 1)), raw, self.gains)


class VarianceColumns(nn.Module):
    """The curves of the modes' variances, which are positive. With `is_flat` they depend on no term."""

    floor: Tensor
    intercept: Tensor

    def __init__(self, size: torch.Size, terms: int, floor: float, as_in_paper: bool, is_flat: bool) -> None:
        super().__init__()
        self.as_in_paper, self.is_flat = as_in_paper, is_flat
        self.log_scale = nn.Parameter(
            torch.full(size, math.log(STARTING_VARIANCE / (terms + 1)) / SCALE_GAIN)
        )
        self.register_buffer("floor", torch.tensor([floor]))
        # The terms hold all the variance above the floor (equation 1), unless there are none.
        self.register_buffer("intercept", torch.full(size, -100.0 if terms else 0.0))

    def forward(self, raw: Tensor) -> Tensor:
        floor = pad(self.floor, (0, raw.shape[2] - 1))
        if self.as_in_paper and not self.is_flat:
            return elu(raw) + (1 + floor)
        # With a learned scale, a precise target's variance can fall by orders of magnitude in a few steps.
        scale = (SCALE_GAIN * self.log_scale[..., None]).exp()
        return torch.addcmul(floor, softplus(torch.zeros_like(raw) if self.is_flat else raw), scale)


class AdditiveNetwork(nn.Module):
    """All members of an ensemble, which share no parameter.

    `centres` (members, k) are the modes' first intercepts, and `smoothness` is (members,). The last modes
    are the point masses of the likelihood.
    """

    log_prior: Tensor
    piles: Tensor
    level: Tensor | None
    """What is added to every mode's mean: (table rows,)."""
    usable: Tensor | None
    """Which table rows each member may learn: (members, table rows)."""

    def __init__(
        self,
        encoder: Encoder,
        settings: FitSettings,
        likelihood: Likelihood,
        centres: Tensor,
        smoothness: Tensor,
        rarity: int,
    ) -> None:
        super().__init__()
        (members, k), terms, family = centres.shape, len(encoder.terms), likelihood.family
        self.likelihood, self.exact = likelihood, settings.shape.exact
        self.gate = build_gate(settings.gate_in_use, members, k)
        self.sizes = [*[k] * (1 + family.has_variance_curves), int(self.gate.latent)]  # type: ignore[arg-type]
        self.blocks = _blocks(encoder, settings, smoothness, self.sizes, rarity)
        self.table_rows = int(encoder.offsets[-1])
        # The terms' random starts and steps add up, so that many terms must each take smaller ones.
        gain, as_in_paper = min(1.0, (FULL_SPEED_TERMS / max(terms, 1)) ** 0.5), settings.shape.name != "fast"
        self.latent_gain = 1.0 if as_in_paper else gain * LATENT_GAIN
        self.means = MeanColumns(centres, 1.0 if as_in_paper else gain * MEAN_GAIN)
        self.variances = nn.ModuleList(
            VarianceColumns(centres.shape, terms, likelihood.floor, as_in_paper, settings.model.is_mean_only)
            for _ in range(family.has_variance_curves)
        )
        self.latent_bias = nn.Parameter(torch.zeros(members, self.sizes[-1]))
        self.register_buffer("log_prior", torch.zeros(members, k))
        piles = torch.arange(len(likelihood.support.piles) - k, len(likelihood.support.piles))
        self.register_buffer("piles", piles.clamp(min=ORDINARY).repeat(members, 1))
        for name in ("level", "usable"):
            self.register_buffer(name, None, persistent=False)
        self.means.gains[piles > ORDINARY] = 0

    def forward(self, batch: Placement | None = None) -> tuple[Tables, Tensor]:
        """Tables in the order that the blocks produce, and where in them each row of the encoder's is.

        With `exact`, a batch's table holds the networks' outputs on its own rows and nothing else.
        """
        filled = [block(batch if self.exact else None) for block in self.blocks]
        columns: list = [self.means, *self.variances]
        # Until they are transposed, table rows are the last axis, along which every step is contiguous.
        intercept = torch.cat([*(own.intercept for own in columns), self.latent_bias], dim=1)[..., None]
        blank = torch.zeros_like(intercept)  # Stands in for the table rows that training never reaches.
        raw = torch.cat([intercept, blank, *(values for _, values in filled)], dim=2)
        rows = torch.cat([blank.new_zeros(0, dtype=torch.long), *(rows for rows, _ in filled)])
        if self.usable is not None:
            raw = raw * pad(self.usable[:, None, rows], (2, 0), value=True)
        *parts, latent = raw.split(self.sizes, dim=1)
        means, *variances = (own(part) for own, part in zip(columns, parts, strict=True))
        if self.level is not None:
            means = torch.addcmul(means, pad(self.level[rows], (2, 0)), self.means.gains.sign())
        variances += [torch.zeros_like(means)] * (len(self.likelihood.family.parameters) - len(columns))
        values = torch.cat([means, *variances, self.latent_gain * latent], dim=1)
        values = transposed(values.flatten(0, 1)).unflatten(1, values.shape[:2])
        where = rows.new_ones(self.table_rows)
        where.scatter_reduce_(0, rows, torch.arange(2, len(rows) + 2, device=rows.device), "amax")
        where[0] = 0
        return Tables(values, self.log_prior, self.piles, self.gate, self.likelihood), where.int()

    @torch.no_grad()
    def pin_last_mode(self, location: float) -> None:
        """Make one mode a narrow spike, with flat curves. Only its gate is left to learn."""
        self.means.gains[-1], self.means.pinned[-1] = 0, location
        for own in self.variances.parameters():
            own[:, -1] -= 4

    @torch.no_grad()
    def tabulate(self) -> Tables:
        """The whole table in the encoder's order, without dropout."""
        was_training = self.training
        tables, where = self.eval()()
        self.train(was_training)
        return replace(tables, values=tables.values[where], log_prior=self.log_prior.clone())


def _blocks(
    encoder: Encoder, settings: FitSettings, smoothness: Tensor, sizes: list[int], rarity: int
) -> nn.ModuleList:
    members, outputs = len(smoothness), sum(sizes)
    # Many splits of the frequencies that a day and a week share are uncorrelated, so the concurvity
    # penalty cannot choose. With it on, they all go to the shorter period.
    rivals = [axis for axis in encoder.axes if isinstance(axis, Phase) and settings.regularizer.concurvity]
    # Following a trend beyond the data is only safe in the mean, with one slope for all modes.
    to_means = (torch.arange(outputs) < sizes[0]).float()[None]
    blocks, by_length = nn.ModuleList(), defaultdict(list)
    for index, term in enumerate(encoder.terms):
        match term.axes:
            case (Phase() as axis,):
                blocks.append(
                    BasisBlock(encoder.rows(index), fourier_basis(axis, rivals), members, torch.eye(outputs))
                )
            case (Trend() as axis,):
                blocks.append(BasisBlock(encoder.rows(index), line_basis(axis), members, to_means))
            case (Knots() as axis,):
                # Terms with few knots go in a block of their own, so that they are not padded to the longest.
                by_length[len(axis.knots) > 16].append(index)
    for indices in by_length.values():
        knots = torch.tensor([len(encoder.terms[index].axis.knots) for index in indices])
        size = ShapeSize(len(indices), members, outputs, knots, smoothness, settings.regularizer.dropout)
        blocks.append(CurveBlock(encoder, indices, build_shape(settings.shape, size)))
    if len((levels := LevelBlock(encoder, smoothness, outputs, rarity)).rows):
        blocks.append(levels)
    return blocks
