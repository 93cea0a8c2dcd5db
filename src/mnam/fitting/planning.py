"""The settings that are `auto`, as far as the size of the table decides them."""

import numpy as np
import torch

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.training.task import Plan, Task

KNOT_BUDGET = 2400
"""Knots over all numeric features. The shape networks' cost is proportional to it."""


def max_knots(data: Dataset, settings: FitSettings) -> int | None:
    if settings.shape.exact:
        return None
    if settings.shape.knots != "auto":
        return settings.shape.knots
    wanted = _by_rows(len(data), {100: 24, 2_000: 48, 16_000: 80, 100_000: 128})
    return int(max(min(wanted, KNOT_BUDGET / max(data.features.shape[1], 1)), 4))


def plan_for(task: Task, settings: FitSettings) -> Plan:
    rows, trainer, regularizer = len(task), settings.trainer, settings.regularizer
    batch = _given(trainer.batch_size, _by_rows(rows, {1_000: 256, 8_000: 512, 50_000: 768, 500_000: 2048}))
    batch = int(np.clip(batch * rows if batch < 1 else batch, 1, rows))
    steps = _by_rows(rows, {100: 200, 1_000: 400, 16_000: 600, 100_000: 1500, 1_000_000: 2500})
    if trainer.epochs:
        steps = trainer.epochs * (rows // batch)
    return Plan(
        stage="ensemble",
        steps=int(_given(settings.steps, steps)),
        batch_size=batch,
        learning_rate=_given(settings.learning_rate, 0.035 if settings.shape.name == "fast" else 0.01),
        starting_modes=max(settings.starting_modes, task.fewest_modes),
        smoothness=torch.tensor([_given(settings.shape.smoothness, 1.0)], dtype=torch.float32),
        concurvity=torch.tensor([_given(regularizer.concurvity, 0.0)], dtype=torch.float32),
        final_modes=torch.tensor([max(settings.final_modes or settings.starting_modes, task.fewest_modes)]),
        prune_freely=settings.final_modes is None,
        seed=settings.seed,
    ).repeated(settings.members)


def _given(setting: float | str, otherwise: float) -> float:
    return otherwise if isinstance(setting, str) else setting


def _by_rows(rows: int, anchors: dict[int, float]) -> float:
    """Between anchors, linear in the logarithm of the rows. Beyond them, flat."""
    return float(np.interp(np.log(rows), np.log(list(anchors)), list(anchors.values())))
