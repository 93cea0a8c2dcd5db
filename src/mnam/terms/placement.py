"""Where data rows fall in the table."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from mnam.terms.encoder import Encoder


@dataclass(frozen=True)
class Placement:
    """The table rows that data rows touch, and their weights: both (..., 1 + corners x terms).

    Slot 0 is the intercept. The terms' lower knots follow, then their upper knots. If a term has two
    axes, all have four corners. `exposure` is (...,).
    """

    index: Tensor
    weight: Tensor
    exposure: Tensor | None = None
    corners: int = 2

    @classmethod
    def of(cls, positions: Tensor, encoder: Encoder, exposure: Tensor | None = None) -> "Placement":
        """From positions on the encoder's axes: (..., axes)."""
        count = len(encoder.terms)
        first, second = positions[..., :count].contiguous(), positions[..., count:]
        start = torch.from_numpy(encoder.offsets[:-1]).to(positions.device, torch.int32)
        steps, share = [first.int(), first.ceil().int()], first.frac()
        weights = [1 - share, share]
        if second.shape[-1]:
            paired = [index for index, term in enumerate(encoder.terms) if len(term.axes) > 1]
            across = torch.zeros_like(first).index_copy_(-1, start.new_tensor(paired).long(), second)
            stride = start.new_tensor([term.size // term.shape[0] for term in encoder.terms])
            steps = [step * stride + own.int() for step in steps for own in (across, across.ceil())]
            weights = [weight * own for weight in weights for own in (1 - across.frac(), across.frac())]
        one = positions.new_ones(*positions.shape[:-1], 1)
        index = [torch.zeros_like(one, dtype=torch.int32), *(step.add_(start) for step in steps)]
        return cls(torch.cat(index, dim=-1), torch.cat([one, *weights], dim=-1), exposure, len(steps))

    @classmethod
    def of_features(cls, features: pd.DataFrame, encoder: Encoder) -> "Placement":
        exposure = encoder.exposures(features)
        positions = torch.from_numpy(encoder.encode(features))
        return cls.of(positions, encoder, None if exposure is None else torch.from_numpy(exposure))

    @property
    def n_terms(self) -> int:
        return self.index.shape[-1] // self.corners

    def __getitem__(self, rows: Any) -> "Placement":
        exposure = None if self.exposure is None else self.exposure[rows]
        return Placement(self.index[rows], self.weight[rows], exposure, self.corners)

    def renumbered(self, where: Tensor) -> "Placement":
        """For a table that has each row i at `where[i]`."""
        return replace(self, index=where.index_select(0, self.index.flatten()).view_as(self.index))

    def scaled(self, factors: Tensor) -> "Placement":
        """With each term's contribution multiplied by its factor: (..., terms)."""
        by_slot = torch.cat([self.weight[..., :1], *[factors] * self.corners], dim=-1)
        return replace(self, weight=self.weight * by_slot)

    def by_term(self) -> "Placement":
        """One placement per row and term, without the intercept: (..., terms, corners)."""
        index, weight = (
            x[..., 1:].unflatten(-1, (self.corners, -1)).transpose(-1, -2) for x in (self.index, self.weight)
        )
        return Placement(index, weight)
