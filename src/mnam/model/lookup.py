"""The additive sum: each data row adds up two weighted table rows per term."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from mnam.terms.placement import Placement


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
