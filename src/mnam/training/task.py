"""What one call of the trainer is given: encoded rows, and a plan with one entry per member."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import embedding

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
    `spike` is a common value that a narrow mode is pinned to, where point masses are not exact.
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

    def __len__(self) -> int:
        return len(self.target)

    def place(self, rows: Tensor | slice) -> Placement:
        # Ten times faster than indexing with a tensor.
        positions = self.positions[rows] if isinstance(rows, slice) else embedding(rows, self.positions)
        return Placement.of(positions, self.encoder, None if self.exposure is None else self.exposure[rows])

    @cached_property
    def rarity(self) -> int:
        """How many rows it takes to get one that is not zero, up to a limit. Samples grow by this factor."""
        zeros = float((self.target == 0).float().mean()) if self.likelihood.family.link == "log" else 0
        return min(round(1 / max(1 - zeros, 1e-9)), MOST_RARITY)

    @property
    def fewest_modes(self) -> int:
        """The point masses, and one mode for all other rows."""
        return len(self.likelihood.support.piles) + 1

    def to(self, device: torch.device) -> "Task":
        tensors = {name: x.to(device) for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(self, **tensors)  # type: ignore[arg-type]

    def validation(self, most: int) -> "Validation":
        """Up to `most` of each member's validation rows, evenly spaced, padded with rows of weight 0."""
        own = [mask.nonzero()[:, 0] for mask in self.held_out]
        own = [rows[:: (len(rows) - 1) // most + 1] for rows in own]
        length = max(map(len, own))
        steps = torch.arange(length, device=self.target.device)
        rows = torch.stack([rows[steps.clamp(max=len(rows) - 1)] for rows in own])
        weights = self.weights[rows] * torch.stack([steps < len(rows) for rows in own])
        return Validation(
            self.place(rows), self.target[rows][:, None], weights / weights.sum(1, keepdim=True)
        )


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
