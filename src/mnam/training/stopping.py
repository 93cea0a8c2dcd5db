"""Early stopping for each member on its own: the best tables so far, and who has stopped or diverged."""

import copy
from dataclasses import replace

import torch
from torch import Tensor

from mnam.model.tables import Tables

BLOWN_UP = 100
"""A member whose validation score is this many times its untrained one has diverged."""


class BestStates:
    """`patience` is in steps. A member that has run out of it keeps its state whatever comes later."""

    def __init__(self, tables: Tables, scores: Tensor, patience: float) -> None:
        self.tables = replace(tables.copied(), gate=copy.deepcopy(tables.gate))
        self.scores = scores.clone()
        self.limit = BLOWN_UP * scores.clamp(min=1)
        self.steps = torch.zeros_like(scores, dtype=torch.long)
        self.stopped = torch.zeros_like(scores, dtype=torch.bool)
        self.diverged = self.stopped.clone()
        self.patience = patience

    @torch.no_grad()
    def update(self, step: int, tables: Tables, scores: Tensor, eligible: Tensor) -> None:
        """Only an `eligible` member, one with no modes left to give up, may keep its state or stop."""
        is_sound = (scores < self.limit) & tables.values.sum(dim=(0, 2)).isfinite()
        self.diverged = torch.where(self.stopped, self.diverged, ~is_sound)
        better = is_sound & ~self.stopped & ((scores < self.scores) | ~eligible)
        self.tables.values[:, better] = tables.values[:, better]
        self.tables.log_prior[better] = tables.log_prior[better]
        for best, current in zip(self.tables.gate.parameters(), tables.gate.parameters(), strict=True):
            best[better] = current[better]
        self.scores = torch.where(better, scores, self.scores).masked_fill(~eligible, torch.inf)
        self.steps[better] = step
        self.stopped |= (eligible & (step - self.steps >= self.patience)) | scores.isnan()
