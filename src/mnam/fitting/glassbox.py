"""The glass box: one small additive mixture, trained to imitate the ensemble's pool."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from mnam.config.settings import (
    FitSettings,
    GateSettings,
    RegularizerSettings,
    ShapeSettings,
    TrainerSettings,
)
from mnam.fitting.draws import draws, teachers
from mnam.model.tables import Tables
from mnam.training.runner import train
from mnam.training.task import Plan, Progress, Task

FINALISTS = (0, 0, 1, 2)
"""With k=auto, the modes that each has beyond the brief round's choice: some pay only after long training."""
JUDGING_ROWS, JUDGING_NODES = 12_000, 16
BLUR = 3**0.5
"""In mean absolute errors. A point at random in so wide an interval is half of one from its middle."""
LEARNING_RATE = 0.025
MEAN_ERROR = 30.0
"""The pool's mean is known without noise, so its error can count for much more than in the ensemble."""
CRPS_TOLERANCE = 0.003
NLL_TOLERANCE = 0.015


@dataclass(frozen=True)
class GlassBox:
    """`by_k` has a row (k, CRPS, NLL) for each size tried, scored on fresh draws from the pool."""

    tables: Tables
    by_k: np.ndarray
    history: pd.DataFrame


@dataclass(frozen=True)
class Candidate:
    """A model that was pruned to `k` modes, and its scores on fresh draws from the pool.

    CRPS hardly notices a rare mode, and NLL does. The blurred NLL is that of an interval around the
    target, which keeps it from rewarding ever finer spikes.
    """

    tables: Tables
    k: int
    crps: float
    nll: float
    blurred_nll: float


def distil(
    ensemble: Tables,
    task: Task,
    plan: Plan,
    settings: FitSettings,
    progress: Progress,
    do_modes_pay: Callable[[], bool],
) -> GlassBox:
    """Train candidates side by side as members, each pruned to its own size, and keep the best.

    With k=auto, a short run of every size comes first. Candidates never see a real target, and are judged
    on fresh draws: the pool has seen most training rows, so those would be no fair test. Whether there
    should be several modes at all is asked of real rows.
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
    rng = np.random.default_rng(plan.seed)
    rows = int(np.clip(plan.steps * plan.batch_size // 8, 4000, 2e7 // (len(task.encoder.terms) + 20)))
    # Swapping values between rows breaks the very correlations that the concurvity penalty works on.
    swaps = 0.0 if plan.concurvity.any() else 0.4 * min(1500 / len(task), 1)
    ensemble = teachers(ensemble, task)
    lesson = draws(ensemble, task, rows, swaps, rng)
    test = draws(ensemble, task, min(JUDGING_ROWS * task.rarity, rows), swaps, rng)
    student = _student_settings(settings)

    def compete(sizes: list[int], plan: Plan) -> tuple[list[Candidate], pd.DataFrame]:
        plan = replace(plan.repeated(len(sizes)), final_modes=torch.tensor(sizes))
        held_out = lesson.held_out.expand(len(sizes), -1)
        trained = train(replace(lesson, held_out=held_out), plan, student, progress)
        found = [
            _judged(trained.tables.select(torch.tensor([index])).without_pruned(), sizes[member], test)
            for index, member in enumerate(trained.members)
        ]
        return found, trained.history

    brief: list[Candidate] = []
    least = task.fewest_modes
    if settings.final_modes:
        k = max(settings.final_modes, least)
        # One model has no pool to cover for a mode that it misses, so it gets twice the spares.
        start, sizes = k + 2 * settings.spare_modes, [k] * len(FINALISTS)
    else:
        start = plan.starting_modes
        short = replace(plan, steps=min(plan.steps // 2 + 1, 500), batch_size=plan.batch_size // 2)
        brief, _ = compete(
            list(range(least, start + 1)), replace(short, stage="choosing k", learning_rate=0.03)
        )
        k = fewest_modes(brief, task).k
        k = k if k == least or do_modes_pay() else least
        sizes = [min(k + more * (k > least), start) for more in FINALISTS]
    finalists, history = compete(
        sizes, replace(plan, stage="glass box", starting_modes=k if k == least else start)
    )
    rivals = sorted(finalists + [c for c in brief if c.k == k], key=lambda c: np.log(c.crps) + c.nll)
    best_by_k = {rival.k: rival for rival in reversed(rivals)}
    best = fewest_modes([best_by_k[size] for size in sorted(best_by_k)], task)
    return GlassBox(best.tables, np.array([(c.k, c.crps, c.blurred_nll) for c in brief or [best]]), history)


def fewest_modes(sizes: list[Candidate], task: Task) -> Candidate:
    """The first size that is within tolerance of the best, by both scores.

    The pool has learnt some of its training rows' noise, and more modes can imitate more of it. So the
    tolerances widen by about what a mode's parameters gain by chance on this many rows. Leaving one mode
    for several is a claim about the data, and takes twice the gain in CRPS. Where most rows are
    zero, the others alone can show a gain, and the tolerances are a share of that.
    """
    chance = min(1.5 * (len(task.encoder.terms) + 3) * task.rarity / task.effective_rows, 0.3)
    k, crps, nll = np.array([(size.k, size.crps, size.blurred_nll) for size in sizes]).T
    tolerance = (CRPS_TOLERANCE + chance / 4) * np.where(k == task.fewest_modes, 2, 1)
    excess = task.rarity * np.maximum(
        (crps / crps.min() - 1) / tolerance, (nll - nll.min()) / (NLL_TOLERANCE + chance)
    )
    return sizes[int(np.argmax(excess <= max(1, excess.min())))]


def _judged(tables: Tables, k: int, test: Task) -> Candidate:
    assert test.expected is not None
    rows, weights = test.thinned(torch.arange(len(test)), JUDGING_ROWS)
    modes, target = tables.modes(test.place(rows)), test.target[rows]
    width = BLUR * float((test.target - test.expected).abs().mean()) or 1.0
    width = max(width, 1.0) if modes.family.is_discrete else width
    low = target.double() - width * torch.rand(len(target), generator=torch.Generator().manual_seed(0))
    precise = modes.mapped(torch.Tensor.double)
    blurred = -(precise.cdf(low + width) - precise.cdf(low)).clamp(min=1e-15).log()
    scores = (modes.crps(target, JUDGING_NODES), modes.nll(target), blurred)
    return Candidate(tables, k, *(float(x[0].float() @ weights) for x in scores))


def _student_settings(settings: FitSettings) -> FitSettings:
    """The draws are endless, so nothing is needed against overfitting. Penalties on the curves' form stay."""
    own = settings.regularizer
    return replace(
        settings,
        algorithm="st",
        gate_weight=1.0,
        gate=GateSettings(),
        shape=replace(settings.shape, exact=False) if settings.shape.plugin else ShapeSettings(hidden=(28,)),
        regularizer=RegularizerSettings(plugin=own.plugin, concurvity=own.concurvity, mean_error=MEAN_ERROR),
        trainer=TrainerSettings(settings.trainer.name),
    )
