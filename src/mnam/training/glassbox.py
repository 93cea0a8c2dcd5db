"""The glass box: one small additive mixture, trained to imitate the ensemble's pool."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mnam.model.modes import Modes
from mnam.model.tables import Tables
from mnam.settings import FitSettings, GateSettings, RegularizerSettings, ShapeSettings, TrainerSettings
from mnam.training.runner import Trained, train
from mnam.training.task import Plan, Progress, Task

RESTARTS = 4
JUDGING_ROWS = 12_000
JITTER = 0.02
STEPS = 1.0
BATCH = 768
RATE = 0.035
SMOOTH = 0.5
CRPS_TOLERANCE = 0.01
NLL_TOLERANCE = 0.02


@dataclass(frozen=True)
class GlassBox:
    """`by_k` has a row (k, CRPS, NLL) for each size tried, scored on fresh draws from the pool."""

    tables: Tables
    by_k: np.ndarray
    trained: Trained


def distil(ensemble: Tables, task: Task, plan: Plan, settings: FitSettings, progress: Progress) -> GlassBox:
    """Train candidates side by side as members, each pruned to its own size, and keep the best.

    They never see a real target. The pool has seen most training rows, so only its own draws are a fair test.
    """
    most = settings.final_modes or plan.starting_modes
    sizes = list(range(1, most + 1)) if settings.final_modes is None else [most] * RESTARTS
    steps = int(STEPS * plan.steps) if settings.trainer.schedule == "one_cycle" else 1000
    plan = replace(
        plan.repeated(len(sizes)),
        stage="glass box",
        steps=steps,
        batch_size=max(BATCH, min(plan.batch_size, 2048)),
        learning_rate=RATE,
        final_modes=torch.tensor(sizes),
        prune_freely=False,
        smoothness=torch.full((len(sizes),), SMOOTH),
        sparsity=torch.zeros(len(sizes)),
    )
    generator = torch.Generator().manual_seed(plan.seed)
    rows = int(np.clip(plan.steps * plan.batch_size // 3, 10_000, 2e7 // (len(task.encoder.terms) + 20)))
    lesson = _draws(ensemble, task, rows, len(sizes), generator)
    trained = train(lesson, plan, _student_settings(settings), progress)

    test = _draws(ensemble, task, min(JUDGING_ROWS, rows), 1, generator)
    scores = _scores(trained.tables.modes(test.place(slice(None))), test.target, settings, generator)
    kept = torch.tensor(sizes)[trained.members]
    best_of_size = torch.stack([scores[0].masked_fill(kept != k, torch.inf).argmin() for k in kept.unique()])
    by_k = torch.cat([kept[None], scores])[:, best_of_size].T.double().numpy()
    winner = best_of_size[fewest_modes(by_k, len(task), len(task.encoder.terms))]
    return GlassBox(trained.tables.select(winner[None]).without_pruned(), by_k, trained)


def fewest_modes(by_k: np.ndarray, rows: int, terms: int) -> int:
    """The first size that is within tolerance of the best, by both scores.

    The pool has learnt some of its training rows' noise, and more modes can imitate more of it. So the
    tolerances widen by about what a mode's parameters gain by chance on this many rows.
    """
    chance = min(3 * (terms + 3) / rows, 0.1)
    _, crps, nll = by_k.T
    excess = np.maximum(
        (crps / crps.min() - 1) / (CRPS_TOLERANCE + chance / 2), (nll - nll.min()) / (NLL_TOLERANCE + chance)
    )
    return int(np.argmax(excess <= max(1, excess.min())))


def _scores(modes: Modes, target: Tensor, settings: FitSettings, generator: torch.Generator) -> Tensor:
    """Each candidate's CRPS, and its NLL once target and prediction are blurred alike: (2, candidates).

    CRPS hardly notices a rare mode, and NLL does. The blur keeps NLL from rewarding a spike on a point mass.
    """
    if settings.model.name == "nam":
        modes = replace(
            modes, variances=(modes.means - target).square().mean(2, keepdim=True).expand_as(modes.means)
        )
    crps = modes.crps(target).mean(dim=1)
    blur = crps.min()
    blurred = replace(modes, variances=modes.variances + blur**2)
    return torch.stack(
        [crps, blurred.nll(target + blur * torch.randn(len(target), generator=generator)).mean(1)]
    )


def _draws(ensemble: Tables, task: Task, rows: int, candidates: int, generator: torch.Generator) -> Task:
    """Training rows with their numbers jittered, and targets drawn from the pool."""
    ladder = task.weights.double().cumsum(0)
    picks = torch.searchsorted(ladder, ladder[-1] * torch.rand(rows, generator=generator, dtype=ladder.dtype))
    positions = task.positions[picks]
    last = torch.tensor([len(term.knots) - 1.0 for term in task.encoder.terms])
    is_dense = torch.tensor([term.kind == "number" and len(term.knots) > 16 for term in task.encoder.terms])
    moved = positions + JITTER * last * torch.randn(positions.shape, generator=generator)
    positions = torch.where(
        is_dense.bool() & (positions <= last), moved.clamp(torch.zeros_like(last), last), positions
    )

    held_out = (torch.arange(rows) < rows // 20).expand(candidates, -1)
    drawn = Task(
        task.encoder, positions, torch.empty(rows), torch.empty(rows), torch.ones(rows), held_out, task.floor
    )
    for start in range(0, rows, 2048):
        block = slice(start, start + 2048)
        modes = ensemble.modes(drawn.place(block))
        drawn.expected[block] = modes.mean().mean(dim=0)
        drawn.target[block] = _sample(modes, generator)
    return drawn


def _sample(modes: Modes, generator: torch.Generator) -> Tensor:
    members, _, count = modes.means.shape
    member, row = torch.randint(members, (count,), generator=generator), torch.arange(count)
    mode = torch.multinomial(modes.log_weights[member, :, row].exp(), 1, generator=generator)[:, 0]
    noise = torch.randn(count, generator=generator)
    return modes.means[member, mode, row] + noise * modes.variances[member, mode, row].sqrt()


def _student_settings(settings: FitSettings) -> FitSettings:
    """The draws are endless, so nothing is needed against overfitting. Penalties on the curves' form stay."""
    own = settings.regularizer
    return replace(
        settings,
        algorithm="st",
        gate_weight=1.0,
        gate=GateSettings(),
        shape=replace(settings.shape, exact=False) if settings.shape.plugin else ShapeSettings(),
        regularizer=RegularizerSettings(plugin=own.plugin),
        trainer=TrainerSettings(settings.trainer.name),
    )
