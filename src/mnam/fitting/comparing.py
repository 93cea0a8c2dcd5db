"""Whether one model predicts real validation rows clearly better than another."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.families.target import Target
from mnam.fitting.out_of_bag import out_of_bag, with_measured_spread
from mnam.fitting.planning import plan_for
from mnam.training.runner import Trained, train
from mnam.training.task import Plan, Progress, Task

NEAR_TIE = 0.01
"""A share of CRPS, or nats: a distribution that is 1% narrower, and right, gains this much of either."""
WORST_ROW = 12.0
"""The most nats that a row can cost, on the scale of the target's deviation."""
FEW_ROWS = 100
"""Standard errors leave out the luck of training, which on this many rows is worth one more of them."""
ENOUGH_ROWS, FEWEST_TWINS = 8000, 4
"""On a large table, the validation rows of a few members settle whether modes pay, unless events are rare."""


@dataclass(frozen=True)
class Scores:
    """Of each validation row, comparable between families. `weights` sum to 1."""

    crps: Tensor
    nll: Tensor
    weights: Tensor

    @classmethod
    def of(cls, trained: Trained, task: Task, target: Target) -> "Scores":
        members, unit = trained.members, target.unit
        clean = out_of_bag(with_measured_spread(trained.tables, task, members), task, members)
        # Densities are taken per whole number, where they stand beside probabilities, or else per deviation.
        spread = unit * float(task.target.std()) or 1.0
        per = 1.0 if target.whole else spread
        is_density = ~torch.isin(clean.target, clean.target.new_tensor(clean.modes.support.masses))
        nll = clean.modes.nll(clean.target)[0] + math.log(unit / per) * is_density
        nll = nll.clamp(max=WORST_ROW + max(math.log(spread / per), 0))
        return cls(clean.row_crps().double() * unit, nll.double(), clean.weights.double())

    def mean(self, score: str) -> float:
        return float(getattr(self, score) @ self.weights)

    def trails(self, other: "Scores", score: str, task: Task) -> bool:
        """By more than a near tie, and more than two standard errors. Rare events leave less to gain."""
        gaps, gap = getattr(self, score) - getattr(other, score), self.mean(score) - other.mean(score)
        error = float(((gaps - gap) * self.weights).norm())
        tie = NEAR_TIE * (other.mean("crps") if score == "crps" else 2) / task.rarity
        return gap > max(tie, (2 + FEW_ROWS / task.effective_rows) * error)


def with_one_mode(task: Task, settings: FitSettings) -> FitSettings:
    """Beside any point masses."""
    return replace(settings, k=task.fewest_modes, spare_modes=0)


def do_modes_pay(
    ensemble: Trained, task: Task, target: Target, plan: Plan, settings: FitSettings, progress: Progress
) -> bool:
    """Whether the members beat their one-mode twins. A pool's own quirks take modes to imitate too."""
    is_needed = task.held_out[ensemble.members].sum(dim=1).cumsum(0) <= (
        ENOUGH_ROWS if task.rarity == 1 else math.inf
    )
    members = ensemble.members[: max(int(is_needed.sum()), FEWEST_TWINS)]
    own, simple = task.for_members(members), with_one_mode(task, settings)
    alike = replace(plan_for(task, simple), smoothness=plan.smoothness, concurvity=plan.concurvity)
    twins = train(own, replace(alike.select(members), stage="trying one mode"), simple, progress)
    many = replace(twins, tables=ensemble.tables.select(twins.members))
    first, second = (Scores.of(trained, own, target) for trained in (twins, many))
    return any(first.trails(second, score, task) for score in ("crps", "nll"))
