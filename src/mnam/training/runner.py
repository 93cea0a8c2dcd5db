"""Running the module under Lightning, leaving no files, log lines or changed global state."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from mnam.errors import InputError
from mnam.model.tables import Tables
from mnam.settings import FitSettings
from mnam.training.module import EnsembleModule
from mnam.training.task import Plan, Progress, Task, silent

_ONE_AT_A_TIME = threading.Lock()
"""Training seeds torch's global generator, so fits in threads take turns, and repeat exactly."""


@dataclass(frozen=True)
class Trained:
    """The best state of each member that did not diverge. `members` are their numbers in the plan."""

    tables: Tables
    members: Tensor
    scores: Tensor
    best_steps: Tensor
    history: pd.DataFrame


def uses_gpu(settings: FitSettings) -> bool:
    if settings.trainer.name == "gpu" and not torch.cuda.is_available():
        raise InputError("trainer=gpu needs a CUDA device, and torch finds none. Use trainer=cpu.")
    return settings.trainer.name != "cpu" and torch.cuda.is_available()


def train(task: Task, plan: Plan, settings: FitSettings, progress: Progress = silent) -> Trained:
    on_gpu = uses_gpu(settings)
    with (
        _ONE_AT_A_TIME,
        torch.random.fork_rng(devices=[0] if on_gpu else []),
        _quiet_lightning(),
        torch.enable_grad(),
    ):
        torch.random.default_generator.manual_seed(plan.seed)
        if on_gpu:
            torch.cuda.manual_seed(plan.seed)
        module = EnsembleModule(task, plan, settings, progress)
        trainer = pl.Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=1,
            max_epochs=1,
            barebones=True,
            # Under Slurm, Lightning would otherwise take the job for its own and requeue it on a signal.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(module, _batches(len(task), plan))
        except SystemExit:
            if trainer.interrupted and not trainer.received_sigterm:
                raise KeyboardInterrupt from None
            raise

    best = module.best
    kept = (~best.diverged).nonzero()[:, 0].cpu()
    if not len(kept):
        raise InputError(
            f"Training diverged in every member, at a learning rate of {plan.learning_rate:g}. "
            "Set a lower learning_rate."
        )
    # Lightning has moved the network back to the CPU, but not the states that are kept beside it.
    return Trained(
        best.tables.select(kept), kept, best.scores.cpu()[kept], best.steps.cpu()[kept], _history(module)
    )


def _batches(rows: int, plan: Plan) -> Iterator[Tensor]:
    generator = torch.Generator().manual_seed(plan.seed)
    batches: list[Tensor] = []
    for _ in range(plan.steps):
        if not batches:
            order = torch.randperm(rows, generator=generator)
            batches = list(order[: rows - rows % plan.batch_size].split(plan.batch_size))
        yield batches.pop()


def _history(module: EnsembleModule) -> pd.DataFrame:
    records = [
        (module.plan.stage, step, member, *values)
        for step, losses, scores in module.history
        for member, values in enumerate(zip(losses.tolist(), scores.tolist(), strict=True))
    ]
    return pd.DataFrame(records, columns=["stage", "step", "member", "train_loss", "validation_score"])


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
