"""Choosing `auto` strengths on validation rows, by short runs in which members try different values."""

from dataclasses import replace

import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.training.runner import train
from mnam.training.task import Plan, Progress, Task

SMOOTHNESSES = torch.tensor([0.4, 1.2, 2.2, 3.5])
NEAR_TIE = 0.005
"""Values whose scores are within about this share of the best are averaged, not chosen between."""
POOLING_GAIN = 0.004
"""Members are scored singly, but rough ones gain more from being pooled: this much per unit of smoothness."""
CONCURVITIES = torch.tensor([0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 3.0, 10.0])
PILOT_STEPS = 500


def refine(task: Task, plan: Plan, settings: FitSettings, progress: Progress) -> Plan:
    """The plan, with the smoothness and the concurvity strength chosen if they are `auto`."""
    shape, regularizer, members = settings.shape, settings.regularizer, plan.members
    has_curves = any(axis.kind in ("number", "category") for axis in task.encoder.axes)
    if shape.smoothness == "auto" and shape.name == "fast" and not shape.plugin and has_curves:
        short = replace(plan, steps=min(plan.steps // 3 + 1, PILOT_STEPS), concurvity=0 * plan.concurvity)
        # Pruning is left out: it would cut short the early best states of a short run.
        short = replace(short, final_modes=0 * plan.final_modes + plan.starting_modes, prune_freely=False)
        scores = _try(task, short, settings, "smoothness", SMOOTHNESSES, progress)
        scores = scores * (1 + POOLING_GAIN * SMOOTHNESSES)
        odds = ((1 - scores / scores.min()) / NEAR_TIE).softmax(dim=0)
        plan = replace(plan, smoothness=(odds @ SMOOTHNESSES).round(decimals=2).repeat(members))
    if regularizer.concurvity == "auto" and len(task.encoder.terms) > 1:
        scores = _try(task, plan, settings, "concurvity", CONCURVITIES, progress)
        if not task.likelihood.family.fits_spread:
            scores = (scores + task.likelihood.floor).sqrt()
        # A target without noise is fitted almost exactly, and then any share of that error is nothing.
        affordable = scores <= scores[0] + regularizer.concurvity_budget * scores[0].clamp(min=0.1)
        plan = replace(plan, concurvity=CONCURVITIES[affordable].max().repeat(members))
    return plan


def _try(
    task: Task, plan: Plan, settings: FitSettings, name: str, values: Tensor, progress: Progress
) -> Tensor:
    """Each value's mean validation score. All are tried on the same few splits, more on a small table."""
    splits = min(2 if len(task) > 4000 else 4, len(task.held_out))
    tried = {name: values.repeat_interleave(splits), "stage": f"choosing {name}"}
    plan = replace(plan.repeated(splits * len(values)), **tried)  # type: ignore[arg-type]
    task = replace(task, held_out=task.held_out[:splits].repeat(len(values), 1))
    trained = train(task, plan, settings, progress)
    scores = torch.full((len(task.held_out),), 1e9).index_put((trained.members,), trained.scores)
    return scores.view(len(values), splits).mean(dim=1).clamp(min=1e-12)
