"""The additive sum: each data row adds up two weighted table rows per term."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from mnam.data.encoding import Encoder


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


def lookup(table: Tensor, placement: Placement) -> Tensor:
    """The weighted sum of the placed table rows: (table rows, ...) to (*data rows, ...)."""
    slots = placement.index.shape[-1]
    index, weight = placement.index.reshape(-1, slots), placement.weight.reshape(-1, slots)
    sums = _Lookup.apply(table.flatten(1).contiguous(), index, weight.to(table.dtype))
    return sums.view(*placement.index.shape[:-1], *table.shape[1:])


def scatter(values: Tensor, placement: Placement, table_rows: int) -> Tensor:
    """The transpose of `lookup`: each table row's weighted sum of the values (data rows, n) placed on it."""
    slots, index, weight = placement.index.shape[-1], placement.index.flatten(), placement.weight.flatten()
    if index.device.type == "cpu":
        # SciPy transposes a sparse matrix in one pass, ten times faster than torch sorts the indices.
        from scipy.sparse import csr_array

        parts = weight.numpy(), index.numpy(), np.arange(0, len(index) + 1, slots, dtype=np.int32)
        matrix = csr_array(parts, shape=(len(values), table_rows)).tocsc()
        data_rows, starts, weight = map(torch.from_numpy, (matrix.indices, matrix.indptr[:-1], matrix.data))
    else:
        ordered, order = index.sort(stable=True)
        starts = torch.searchsorted(ordered, torch.arange(table_rows).to(ordered))
        data_rows, weight = order // slots, weight[order]
    weight = weight.to(values.dtype)
    return embedding_bag(data_rows, values.contiguous(), starts, mode="sum", per_sample_weights=weight)


def transposed(matrix: Tensor) -> Tensor:
    """`matrix.T`, laid out afresh, and so is its gradient: a strided one slows all that follows it."""
    return _Transposed.apply(matrix)


class _Transposed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor) -> Tensor:
        return matrix.T.clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient.T.contiguous()


class _Lookup(torch.autograd.Function):
    """`embedding_bag`, with a gradient that is one more `embedding_bag` instead of the slower stock one."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, index: Tensor, weight: Tensor) -> Tensor:
        ctx.placement, ctx.table_rows = Placement(index, weight), len(table)
        return embedding_bag(index, table.detach(), mode="sum", per_sample_weights=weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return scatter(gradient, ctx.placement, ctx.table_rows), None, None
