"""The trainable ensemble: it turns its parameters into `Tables`."""

import math
from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, pad, softplus

from mnam.config.settings import FitSettings
from mnam.model.blocks import BasisBlock, CurveBlock, LevelBlock
from mnam.model.gates import build_gate
from mnam.model.lookup import transposed
from mnam.model.shapes import ShapeSize, build_shape
from mnam.model.tables import Tables
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement

MEAN_GAIN, LATENT_GAIN, SCALE_GAIN = 0.5, 3.0, 2.0
"""Adam moves all parameters at one speed, but log-odds have further to go than means."""
STARTING_VARIANCE = 0.1
FULL_SPEED_TERMS = 10


class AdditiveNetwork(nn.Module):
    """All members of an ensemble, which share no parameter.

    `centres` (members, k) are the modes' first intercepts, and `smoothness` is (members,).
    """

    log_prior: Tensor
    floor: Tensor
    mean_gains: Tensor
    pinned: Tensor
    base_variance: Tensor

    def __init__(
        self, encoder: Encoder, settings: FitSettings, centres: Tensor, smoothness: Tensor, floor: float
    ) -> None:
        super().__init__()
        members, k = centres.shape
        self.gate = build_gate(settings.gate, members, k)
        self.sizes = [k, k, int(self.gate.latent)]  # type: ignore[arg-type]
        self.blocks = _blocks(encoder, settings, smoothness, self.sizes)
        self.exact = settings.shape.exact
        self.as_in_paper = settings.shape.name != "fast"
        self.table_rows = int(encoder.offsets[-1])
        # The terms' random starts and steps add up, so that many terms must each take smaller ones.
        self.gain = min(1.0, (FULL_SPEED_TERMS / max(len(encoder.terms), 1)) ** 0.5)
        mean_gain = 1.0 if self.as_in_paper else self.gain * MEAN_GAIN
        self.register_buffer("mean_gains", torch.full((k, 1), mean_gain))
        self.register_buffer("pinned", torch.zeros(k, 1))
        self.centres = nn.Parameter(centres / mean_gain)
        self.latent_bias = nn.Parameter(torch.zeros(members, self.sizes[2]))
        start = math.log(STARTING_VARIANCE / (len(encoder.terms) + 1)) / SCALE_GAIN
        self.log_scale = nn.Parameter(torch.full((members, k), start))
        self.register_buffer("log_prior", torch.zeros(members, k))
        self.register_buffer("floor", torch.tensor([floor]))
        # The terms hold all the variance above the floor (equation 1), unless there are none.
        self.register_buffer("base_variance", torch.full((members, k), -100.0 if encoder.terms else 0.0))

    def forward(self, batch: Placement | None = None) -> tuple[Tables, Tensor]:
        """Tables in the order that the blocks produce, and where in them each row of the encoder's is.

        With `exact`, a batch's table holds the networks' outputs on its own rows and nothing else.
        """
        filled = [block(batch if self.exact else None) for block in self.blocks]
        # Until the last line, table rows are the last axis, along which every step below is contiguous.
        intercept = torch.cat([self.centres, self.base_variance, self.latent_bias], dim=1)[..., None]
        blank = torch.zeros_like(intercept)  # Stands in for the table rows that training never reaches.
        values = self._activate(torch.cat([intercept, blank, *(values for _, values in filled)], dim=2))
        rows = torch.cat([blank.new_zeros(0, dtype=torch.long), *(rows for rows, _ in filled)])
        where = rows.new_ones(self.table_rows)
        where.scatter_reduce_(0, rows, torch.arange(2, len(rows) + 2, device=rows.device), "amax")[0] = 0
        return Tables(
            transposed(values.flatten(0, 1)).unflatten(1, values.shape[:2]), self.log_prior, self.gate
        ), where.int()

    @torch.no_grad()
    def pin_last_mode(self, value: float) -> None:
        """Make one mode a narrow spike at a point mass, with flat curves. Only its gate is left to learn."""
        self.mean_gains[-1], self.pinned[-1] = 0, value
        self.log_scale[:, -1] -= 4

    @torch.no_grad()
    def tabulate(self) -> Tables:
        """The whole table in the encoder's order, without dropout."""
        was_training = self.training
        tables, where = self.eval()()
        self.train(was_training)
        return Tables(tables.values[where], self.log_prior.clone(), self.gate)

    def _activate(self, raw: Tensor) -> Tensor:
        means, variances, latent = raw.split(self.sizes, dim=1)
        floor, pinned = (pad(constant, (0, raw.shape[2] - 1)) for constant in (self.floor, self.pinned))
        means = torch.addcmul(pinned, means, self.mean_gains)
        if self.as_in_paper:
            return torch.cat([means, elu(variances) + (1 + floor), latent], dim=1)
        # With a learned scale, a precise target's variance can fall by orders of magnitude in a few steps.
        scale = (SCALE_GAIN * self.log_scale[..., None]).exp()
        variances = torch.addcmul(floor, softplus(variances), scale)
        return torch.cat([means, variances, self.gain * LATENT_GAIN * latent], dim=1)


def _blocks(encoder: Encoder, settings: FitSettings, smoothness: Tensor, sizes: list[int]) -> nn.ModuleList:
    members, outputs = len(smoothness), sum(sizes)
    blocks = nn.ModuleList()
    # Terms with few knots go in a block of their own, so that they are not padded to the longest.
    by_length = defaultdict(list)
    for index, term in enumerate(encoder.terms):
        if term.kind == "number":
            by_length[len(term.knots) > 16].append(index)
        elif term.kind != "category":
            # Many splits of the frequencies that a day and a week share are uncorrelated, so the
            # concurvity penalty cannot choose. With it on, they all go to the shorter period.
            shorter = [t for t in encoder.terms if t.column == term.column and 0 < t.period < term.period]
            taken = shorter if settings.regularizer.concurvity else []
            blocks.append(BasisBlock(term, int(encoder.offsets[index]), members, sizes[0], outputs, taken))
    for indices in by_length.values():
        knots = torch.tensor([len(encoder.terms[index].knots) for index in indices])
        size = ShapeSize(len(indices), members, outputs, knots, smoothness, settings.regularizer.dropout)
        blocks.append(CurveBlock(encoder, indices, build_shape(settings.shape, size)))
    if len((levels := LevelBlock(encoder, smoothness, outputs)).rows):
        blocks.append(levels)
    return blocks
