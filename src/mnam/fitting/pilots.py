"""Choosing `auto` strengths on validation rows, by short runs in which members try different values."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.training.runner import Trained, train
from mnam.training.task import Plan, Progress, Task

SMOOTHNESSES = torch.tensor([0.4, 1.2, 2.2, 3.5])
NEAR_TIE = 0.005
"""Values whose scores are within about this share of the best are averaged, not chosen between."""
POOLING_GAIN = 0.004
"""Members are scored singly, but rough ones gain more from being pooled: this much per unit of smoothness."""
CONCURVITIES = torch.tensor([0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 3.0, 10.0])
PILOT_STEPS = 500
SMALL_TABLE_SPLITS = 4


@dataclass(frozen=True)
class Pilot:
    """A run in which each of `values` was tried on the same few validation splits, which `task` has."""

    task: Task
    trained: Trained
    values: Tensor

    @property
    def splits(self) -> int:
        return len(self.task.held_out) // len(self.values)

    @property
    def scores(self) -> Tensor:
        """Each value's mean validation score."""
        scores = torch.full((len(self.task.held_out),), 1e9)
        scores[self.trained.members] = self.trained.scores
        return scores.view(len(self.values), -1).mean(dim=1).clamp(min=1e-12)


def is_smoothness_open(task: Task, settings: FitSettings) -> bool:
    shape, has_curves = settings.shape, any(axis.kind in ("number", "category") for axis in task.encoder.axes)
    return shape.smoothness == "auto" and shape.name == "fast" and not shape.plugin and has_curves


def short_run(
    task: Task,
    plan: Plan,
    settings: FitSettings,
    progress: Progress,
    small_table_splits: int = SMALL_TABLE_SPLITS,
) -> Pilot:
    """A third of the plan's steps, with each smoothness that is open."""
    short = replace(plan, steps=min(plan.steps // 3 + 1, PILOT_STEPS), concurvity=0 * plan.concurvity)
    # Pruning is left out: it would cut short the early best states of a short run.
    short = replace(short, final_modes=0 * plan.final_modes + plan.starting_modes, prune_freely=False)
    values = SMOOTHNESSES if is_smoothness_open(task, settings) else plan.smoothness[:1]
    return _try(task, short, settings, "smoothness", values, progress, small_table_splits)


def with_smoothness(plan: Plan, pilot: Pilot) -> Plan:
    # Where most targets are zero, only the other rows can show a gain.
    scores = (pilot.scores / pilot.scores.min()).pow(pilot.task.rarity) * (1 + POOLING_GAIN * pilot.values)
    odds = ((1 - scores / scores.min()) / NEAR_TIE).softmax(dim=0)
    return replace(plan, smoothness=(odds @ pilot.values).round(decimals=2).repeat(plan.members))


def with_concurvity(task: Task, plan: Plan, settings: FitSettings, progress: Progress) -> Plan:
    """The plan, with the strongest affordable penalty if its strength is `auto`."""
    if settings.regularizer.concurvity != "auto" or len(task.encoder.terms) < 2:
        return plan
    stage = replace(plan, stage="choosing concurvity")
    scores = _try(task, stage, settings, "concurvity", CONCURVITIES, progress, SMALL_TABLE_SPLITS).scores
    if not task.likelihood.family.fits_spread:
        scores = (scores + task.likelihood.floor).sqrt()
    # A target without noise is fitted almost exactly, and then any share of that error is nothing.
    affordable = scores <= scores[0] + settings.regularizer.concurvity_budget * scores[0].clamp(min=0.1)
    return replace(plan, concurvity=CONCURVITIES[affordable].max().repeat(plan.members))


def _try(
    task: Task,
    plan: Plan,
    settings: FitSettings,
    name: str,
    values: Tensor,
    progress: Progress,
    small_table_splits: int,
) -> Pilot:
    """A small table is tried on `small_table_splits` splits, and a large one on two."""
    splits = min(2 if task.effective_rows > 4000 else small_table_splits, len(task.held_out))
    tried = {name: values.repeat_interleave(splits)}
    plan = replace(plan.repeated(splits * len(values)), **tried)  # type: ignore[arg-type]
    task = task.for_members(torch.arange(splits).repeat(len(values)))
    return Pilot(task, train(task, plan, settings, progress), values)
