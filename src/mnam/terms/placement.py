"""Where data rows fall in the table."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mnam.terms.encoder import Encoder


@dataclass(frozen=True)
class Placement:
    """The table rows that data rows touch, and their weights: both (..., 1 + 2 x terms).

    Slot 0 is the intercept. The terms' lower knots follow, then their upper knots.
    """

    index: Tensor
    weight: Tensor

    @classmethod
    def of(cls, positions: Tensor, encoder: Encoder) -> "Placement":
        """From positions among each term's rows: (..., terms)."""
        positions = positions.contiguous()
        share, first = (
            positions.frac(),
            torch.from_numpy(encoder.offsets[:-1]).to(positions.device, torch.int32),
        )
        lower, upper = positions.int().add_(first), positions.ceil().int().add_(first)
        one = positions.new_ones(*positions.shape[:-1], 1)
        index = torch.cat([torch.zeros_like(one, dtype=torch.int32), lower, upper], dim=-1)
        return cls(index, torch.cat([one, 1 - share, share], dim=-1))

    @property
    def n_terms(self) -> int:
        return self.index.shape[-1] // 2

    def __getitem__(self, rows: Any) -> "Placement":
        return Placement(self.index[rows], self.weight[rows])

    def renumbered(self, where: Tensor) -> "Placement":
        """For a table that has each row i at `where[i]`."""
        return Placement(where.index_select(0, self.index.flatten()).view_as(self.index), self.weight)

    def scaled(self, factors: Tensor) -> "Placement":
        """With each term's contribution multiplied by its factor: (..., terms)."""
        return Placement(self.index, self.weight * torch.cat([self.weight[..., :1], factors, factors], -1))

    def by_term(self) -> "Placement":
        """One placement per row and term, without the intercept: (..., terms, 2)."""
        index, weight = (
            x[..., 1:].unflatten(-1, (2, -1)).transpose(-1, -2) for x in (self.index, self.weight)
        )
        return Placement(index, weight)
