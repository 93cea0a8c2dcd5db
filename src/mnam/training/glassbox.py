"""The glass box: one small additive mixture, trained to imitate the ensemble's pool."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from mnam.model.tables import Tables
from mnam.settings import FitSettings, GateSettings, RegularizerSettings, ShapeSettings, TrainerSettings
from mnam.training.draws import draws, teachers
from mnam.training.runner import Trained, train
from mnam.training.task import Plan, Progress, Task

RESTARTS = 3
JUDGING_ROWS = 12_000
LEARNING_RATE = 0.02
MEAN_ERROR = 20.0
"""The pool's mean is known without noise, so its error can count for much more than in the ensemble."""
CRPS_TOLERANCE = 0.005
NLL_TOLERANCE = 0.015


@dataclass(frozen=True)
class GlassBox:
    """`by_k` has a row (k, CRPS, NLL) for each size tried, scored on fresh draws from the pool."""

    tables: Tables
    by_k: np.ndarray
    history: pd.DataFrame


def distil(ensemble: Tables, task: Task, plan: Plan, settings: FitSettings, progress: Progress) -> GlassBox:
    """Train candidates side by side as members, each pruned to its own size, and keep the best.

    With k=auto, a short run of every size comes first. Candidates never see a real target, and are judged
    on fresh draws: the pool has seen most training rows, so those would be no fair test.
    """
    steps = plan.steps if settings.trainer.schedule == "one_cycle" else 600
    plan = replace(
        plan.repeated(1),
        steps=round(steps * (1.25 if len(task) > 4000 else 1.75)),
        batch_size=max(min(2 * plan.batch_size, 2048), 512),
        learning_rate=LEARNING_RATE,
        prune_freely=False,
        keeps_spike=True,
        smoothness=plan.smoothness[:1] * 0.4,
    )
    generator = torch.Generator().manual_seed(plan.seed)
    rows = int(np.clip(plan.steps * plan.batch_size // 8, 4000, 2e7 // (len(task.encoder.terms) + 20)))
    # Swapping values between rows breaks the very correlations that the concurvity penalty works on.
    swaps = 0.0 if plan.concurvity.any() else 0.4 * min(1500 / len(task), 1)
    ensemble = teachers(ensemble, task)
    lesson = draws(ensemble, task, rows, swaps, generator)
    test = draws(ensemble, task, min(JUDGING_ROWS, rows), swaps, generator)
    student = _student_settings(settings)

    def compete(sizes: list[int], plan: Plan) -> tuple[Trained, np.ndarray]:
        plan = replace(plan.repeated(len(sizes)), final_modes=torch.tensor(sizes))
        trained = train(
            replace(lesson, held_out=lesson.held_out.expand(len(sizes), -1)), plan, student, progress
        )
        scores = _scores(trained.tables, test)
        return trained, np.column_stack([plan.final_modes[trained.members], scores])

    rivals, by_k, k = [], None, settings.final_modes
    if k is None:
        short = replace(
            plan, stage="choosing k", steps=min(plan.steps // 2 + 1, 500), batch_size=plan.batch_size // 2
        )
        trained, by_k = compete(list(range(1, plan.starting_modes + 1)), replace(short, learning_rate=0.03))
        fewest = fewest_modes(by_k[:, :3], len(task), len(task.encoder.terms))
        rivals.append((by_k[fewest], trained.tables, fewest))
        k = int(by_k[fewest, 0])
    # One model has no pool to cover for a mode that it misses, so it gets twice the spares.
    start = max(plan.starting_modes, k + 2 * settings.spare_modes) if by_k is None else plan.starting_modes
    plan = replace(plan, stage="glass box", starting_modes=1 if k == 1 else start)
    trained, scores = compete([k] * RESTARTS, plan)
    rivals += [(score, trained.tables, member) for member, score in enumerate(scores)]
    score, tables, member = min(rivals, key=lambda rival: np.log(rival[0][1]) + rival[0][3])
    box = tables.select(torch.tensor([member])).without_pruned()
    return GlassBox(box, (score[None] if by_k is None else by_k)[:, :3], trained.history)


def fewest_modes(by_k: np.ndarray, rows: int, terms: int) -> int:
    """The first size that is within tolerance of the best, by both scores.

    The pool has learnt some of its training rows' noise, and more modes can imitate more of it. So the
    tolerances widen by about what a mode's parameters gain by chance on this many rows.
    """
    chance = min(1.5 * (terms + 3) / rows, 0.3)
    _, crps, nll = by_k.T
    excess = np.maximum(
        (crps / crps.min() - 1) / (CRPS_TOLERANCE + chance / 2), (nll - nll.min()) / (NLL_TOLERANCE + chance)
    )
    return int(np.argmax(excess <= max(1, excess.min())))


def _scores(candidates: Tables, test: Task) -> np.ndarray:
    """Each candidate's CRPS, its NLL once target and prediction are blurred alike, and its plain NLL.

    CRPS hardly notices a rare mode, and NLL does. The blur keeps NLL from rewarding ever finer spikes.
    """
    modes, target = candidates.modes(test.place(slice(None))), test.target
    blur = (target - test.expected).abs().mean() / 2
    noise = blur * torch.randn(len(target), generator=torch.Generator().manual_seed(0))
    blurred = replace(modes, variances=modes.variances + blur**2).nll(target + noise)
    scores = torch.stack([modes.crps(target), blurred, modes.nll(target)], dim=1)
    return scores.mean(dim=2).double().numpy()


def _student_settings(settings: FitSettings) -> FitSettings:
    """The draws are endless, so nothing is needed against overfitting. Penalties on the curves' form stay."""
    own = settings.regularizer
    return replace(
        settings,
        algorithm="st",
        gate_weight=1.0,
        gate=GateSettings(),
        shape=replace(settings.shape, exact=False) if settings.shape.plugin else ShapeSettings(hidden=(40,)),
        regularizer=RegularizerSettings(plugin=own.plugin, concurvity=own.concurvity, mean_error=MEAN_ERROR),
        trainer=TrainerSettings(settings.trainer.name),
    )
