"""What one call of the trainer is given: encoded rows, and a plan with one entry per member."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import embedding
from torch.nn.utils.rnn import pad_sequence

from mnam.families.likelihood import Likelihood
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement

MOST_RARITY = 16

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the share of it that is done."""


def silent(stage: str, done: float) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True)
class Task:
    """`positions` is (rows, axes), and `held_out` (members, rows) marks each member's validation rows.

    `target` is on the likelihood's scale, and `expected` is its conditional mean, if that is known.
    `spike` is a common value that a narrow mode is pinned to, where point masses are not exact. `zero` is
    what a target of 0 is on this scale. `level` (table rows,) is added to every mode's mean. `usable`
    (members, table rows) marks the curves that each member may learn, and `unused` (members, rows) the rows
    that it neither trains nor validates on.
    """

    encoder: Encoder
    likelihood: Likelihood
    positions: Tensor
    target: Tensor
    weights: Tensor
    held_out: Tensor
    exposure: Tensor | None = None
    expected: Tensor | None = None
    spike: float | None = None
    zero: float = math.nan
    independent_rows: float = math.inf
    level: Tensor | None = None
    usable: Tensor | None = None
    unused: Tensor | None = None

    def __len__(self) -> int:
        return len(self.target)

    def place(self, rows: Tensor | slice) -> Placement:
        # Ten times faster than indexing with a tensor.
        positions = self.positions[rows] if isinstance(rows, slice) else embedding(rows, self.positions)
        return Placement.of(positions, self.encoder, None if self.exposure is None else self.exposure[rows])

    @cached_property
    def rarity(self) -> int:
        """How many rows it takes to get one that is not zero, up to a limit."""
        zeros = float((self.target == self.zero).float().mean())
        return min(int(1 / max(1 - zeros, 1e-9)), MOST_RARITY)

    @property
    def fewest_modes(self) -> int:
        """The point masses, and one mode for all other rows."""
        return len(self.likelihood.support.piles) + 1

    def to(self, device: torch.device) -> "Task":
        tensors = {name: x.to(device) for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(self, **tensors)  # type: ignore[arg-type]

    @property
    def effective_rows(self) -> float:
        """Fewer than the rows if some are copies, or if weights are uneven."""
        return min(self.independent_rows, len(self))

    def for_members(self, members: Tensor) -> "Task":
        own = {
            name: x[members]
            for name in ("held_out", "usable", "unused")
            if (x := getattr(self, name)) is not None
        }
        return replace(self, **own)

    def thinned(self, rows: Tensor, most: int) -> tuple[Tensor, Tensor]:
        """Up to `most` of these rows, evenly spaced, and weights that sum to 1.

        Where most targets are zero, the others say far more, and up to `most` of each kind are taken.
        """
        is_zero = self.target[rows] == self.zero
        kinds = [own for own in ((rows[is_zero], rows[~is_zero]) if self.rarity > 1 else (rows,)) if len(own)]
        kept = [own[:: (len(own) - 1) // most + 1] for own in kinds]
        weights = torch.cat(
            [self.weights[few] * len(own) / len(few) for own, few in zip(kinds, kept, strict=True)]
        )
        return torch.cat(kept), weights / weights.sum()

    def validation(self, most: int) -> "Validation":
        """Each member's thinned validation rows, padded with rows of weight 0."""
        own = [self.thinned(mask.nonzero()[:, 0], most) for mask in self.held_out]
        rows, weights = (pad_sequence(list(parts), batch_first=True) for parts in zip(*own, strict=True))
        return Validation(self.place(rows), self.target[rows][:, None], weights)


@dataclass(frozen=True)
class Validation:
    """Each member's own rows: `target` is (members, 1, rows), and `weights` (members, rows) sum to 1."""

    rows: Placement
    target: Tensor
    weights: Tensor

    def average(self, scores: Tensor) -> Tensor:
        return (scores * self.weights).sum(dim=1)


@dataclass(frozen=True)
class Plan:
    """A schedule, and each member's own strengths and last number of modes, all (members,).

    With `prune_freely`, a member also drops any mode that it does not need. With `keeps_spike`, one
    that ends with three modes or more keeps the mode on the task's spike.
    """

    stage: str
    steps: int
    batch_size: int
    learning_rate: float
    starting_modes: int
    smoothness: Tensor
    concurvity: Tensor
    final_modes: Tensor
    prune_freely: bool
    seed: int
    keeps_spike: bool = False

    @property
    def members(self) -> int:
        return len(self.smoothness)

    def select(self, members: Tensor) -> "Plan":
        own = {name: x[members] for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(self, **own)  # type: ignore[arg-type]

    def repeated(self, members: int) -> "Plan":
        """The first member's plan, for this many members."""
        return self.select(torch.zeros(members, dtype=torch.long))
