"""Choosing among the families that fit a target, by short runs on the same validation rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.families.catalogue import candidates
from mnam.families.target import Target
from mnam.fitting.encoding import Encoded
from mnam.fitting.out_of_bag import out_of_bag, with_measured_spread
from mnam.fitting.pilots import SMALL_TABLE_SPLITS, Pilot, is_smoothness_open, short_run, with_smoothness
from mnam.fitting.planning import plan_for
from mnam.training.runner import Diverged
from mnam.training.task import Plan, Progress, Task

NEAR_TIE = 0.01
"""A share of CRPS, or nats: a distribution that is 1% narrower, and right, gains this much of either."""
ALL_SPLITS = 10
"""One mode is cheap, so every row of a small table can have a say."""
WORST_ROW = 12.0
"""The most nats that a row can cost, on the scale of the target's deviation."""


@dataclass(frozen=True)
class Scores:
    """Of each validation row, comparable between families. `weights` sum to 1."""

    crps: Tensor
    nll: Tensor
    weights: Tensor

    @property
    def both(self) -> float:
        return math.log(float(self.crps @ self.weights) + 1e-300) + float(self.nll @ self.weights)


@dataclass(frozen=True)
class Entrant:
    """A family on the rows. Its short runs are made only when something asks for them."""

    task: Task
    target: Target
    settings: FitSettings
    progress: Progress

    @cached_property
    def pilot(self) -> Pilot:
        return self._short_run(self.settings, SMALL_TABLE_SPLITS)

    @cached_property
    def plan(self) -> Plan:
        """With the smoothness that did best, if that is open."""
        plan = plan_for(self.task, self.settings)
        return with_smoothness(plan, self.pilot) if is_smoothness_open(self.task, self.settings) else plan

    @cached_property
    def with_all_modes(self) -> Scores:
        return self._scored(self.pilot)

    @property
    def is_stable(self) -> bool:
        """Whether its short run has a score for every validation row."""
        try:
            return len(self.pilot.trained.members.remainder(self.pilot.splits).unique()) == self.pilot.splits
        except Diverged:
            return False

    @cached_property
    def with_one_mode(self) -> Scores:
        if self.settings.starting_modes <= self.task.fewest_modes:
            return self.with_all_modes
        settings = replace(self.settings, k=self.task.fewest_modes, spare_modes=0)
        return self._scored(self._short_run(settings, ALL_SPLITS))

    def _short_run(self, settings: FitSettings, small_table_splits: int) -> Pilot:
        plan = replace(plan_for(self.task, settings), stage=f"trying {self.target.family.name}")
        return short_run(self.task, plan, settings, self.progress, small_table_splits)

    def _scored(self, pilot: Pilot) -> Scores:
        members, unit = pilot.trained.members, self.target.unit
        clean = out_of_bag(
            with_measured_spread(pilot.trained.tables, pilot.task, members), pilot.task, members
        )
        # Densities are taken per whole number, where they stand beside probabilities, or else per deviation.
        spread = unit * float(self.task.target.std()) or 1.0
        per = 1.0 if self.target.whole else spread
        is_density = ~torch.isin(clean.target, clean.target.new_tensor(clean.modes.support.masses))
        nll = clean.modes.nll(clean.target)[0] + math.log(unit / per) * is_density
        nll = nll.clamp(max=WORST_ROW + max(math.log(spread / per), 0))
        return Scores(clean.row_crps().double() * unit, nll.double(), clean.weights.double())


def chosen_family(encoded: Encoded, progress: Progress) -> Entrant:
    """Those that predict clearly worse drop out. Of the rest, the one that does best with one mode wins.

    Enough modes can imitate any family, so a tie says little. The right family is the one that needs fewest.
    """
    families = candidates(encoded.data, encoded.settings)
    entrants = [Entrant(*encoded.task(family), encoded.settings, progress) for family in families]
    # A mixture of Poissons can imitate a negative binomial too well for a race with all modes to be worth it.
    if counts := [entrant for entrant in entrants if entrant.target.family.is_discrete]:
        entrants = [_simplest(counts), *entrants[len(counts) :]]
    if len(entrants) > 1:
        entrants = [entrant for entrant in entrants if entrant.is_stable] or entrants[:1]
    entrants = _not_behind(entrants, lambda scores: scores.crps, is_share=True)
    entrants = _not_behind(entrants, lambda scores: scores.nll, is_share=False)
    return _simplest(entrants)


def _not_behind(entrants: list[Entrant], score: Callable[[Scores], Tensor], is_share: bool) -> list[Entrant]:
    """Less those that trail the best by more than a near tie, and by more than two standard errors."""
    if len(entrants) == 1:
        return entrants
    rows = torch.stack([score(entrant.with_all_modes) for entrant in entrants])
    weights = entrants[0].with_all_modes.weights
    best = rows[(rows @ weights).argmin()]
    gaps = (rows - best) @ weights
    errors = ((rows - best - gaps[:, None]) * weights).norm(dim=1)
    tie = NEAR_TIE * (float(best @ weights) if is_share else 2)
    return [
        own for own, gap, error in zip(entrants, gaps, errors, strict=True) if not gap > max(tie, 2 * error)
    ]


def _simplest(entrants: list[Entrant]) -> Entrant:
    """The first that is within a near tie of the best with one mode. Rare events leave less to gain."""
    if len(entrants) == 1:
        return entrants[0]
    scores = torch.tensor([entrant.with_one_mode.both for entrant in entrants]).nan_to_num(math.inf)
    return entrants[int((scores <= scores.min() + NEAR_TIE / entrants[0].task.rarity).int().argmax())]
