"""Choosing among the families that fit a target, by short runs on the same validation rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from mnam.config.settings import FitSettings
from mnam.families.catalogue import candidates
from mnam.families.target import Target
from mnam.fitting.comparing import NEAR_TIE, Scores, with_one_mode
from mnam.fitting.encoding import Encoded
from mnam.fitting.pilots import SMALL_TABLE_SPLITS, Pilot, is_smoothness_open, short_run, with_smoothness
from mnam.fitting.planning import plan_for
from mnam.training.runner import Diverged
from mnam.training.task import Plan, Progress, Task

ALL_SPLITS = 10
"""One mode is cheap, so every row of a small table can have a say."""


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

    @property
    def is_stable(self) -> bool:
        """Whether its short run has a score for every validation row."""
        try:
            return len(self.pilot.trained.members.remainder(self.pilot.splits).unique()) == self.pilot.splits
        except Diverged:
            return False

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.pilot.trained, self.pilot.task, self.target)

    @cached_property
    def one_mode_score(self) -> float:
        """The log of its CRPS, plus its NLL."""
        if self.settings.starting_modes <= self.task.fewest_modes:
            scores = self.scores
        else:
            pilot = self._short_run(with_one_mode(self.task, self.settings), ALL_SPLITS)
            scores = Scores.of(pilot.trained, pilot.task, self.target)
        total = math.log(max(scores.mean("crps"), 1e-300)) + scores.mean("nll")
        return math.inf if math.isnan(total) else total

    def _short_run(self, settings: FitSettings, small_table_splits: int) -> Pilot:
        plan = replace(plan_for(self.task, settings), stage=f"trying {self.target.family.name}")
        return short_run(self.task, plan, settings, self.progress, small_table_splits)


def chosen_family(encoded: Encoded, progress: Progress) -> Entrant:
    """Those that predict clearly worse drop out. Of the rest, the one that does best with one mode wins.

    Enough modes can imitate any family, so a tie says little. The right family is the one that needs fewest.
    """
    families = candidates(encoded.data, encoded.settings)
    entrants = [Entrant(*encoded.task(family), encoded.settings, progress) for family in families]
    # A mixture of Poissons imitates a negative binomial too well for a race with all modes to be worth it.
    if counts := [entrant for entrant in entrants if entrant.target.family.is_discrete]:
        entrants = [_simplest(counts), *entrants[len(counts) :]]
    if len(entrants) > 1:
        entrants = [entrant for entrant in entrants if entrant.is_stable] or entrants[:1]
    for score in ("crps", "nll"):
        entrants = _not_behind(entrants, score)
    return _simplest(entrants)


def _not_behind(entrants: list[Entrant], score: str) -> list[Entrant]:
    if len(entrants) == 1:
        return entrants
    best = min(entrants, key=lambda entrant: entrant.scores.mean(score))
    return [entrant for entrant in entrants if not entrant.scores.trails(best.scores, score, best.task)]


def _simplest(entrants: list[Entrant]) -> Entrant:
    """The first that is within a near tie of the best with one mode."""
    if len(entrants) == 1:
        return entrants[0]
    limit = min(entrant.one_mode_score for entrant in entrants) + NEAR_TIE / entrants[0].task.rarity
    return next(entrant for entrant in entrants if entrant.one_mode_score <= limit)
