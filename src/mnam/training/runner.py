"""Running the module under Lightning, leaving no files, log lines or changed global state."""

import logging
import os
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pandas as pd
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.families.isolation import isolation
from mnam.model.tables import Tables
from mnam.training.forking import processes, side_by_side
from mnam.training.module import EnsembleModule
from mnam.training.task import Plan, Progress, Task, silent

STRETCH = 16
"""Steps in one of Lightning's batches, each of which costs about as much as a small step does."""
FEWEST_FORKED_STEPS = 100
_ONE_AT_A_TIME = threading.Lock()
"""Training seeds torch's global generator, so fits in threads take turns, and repeat exactly."""
if hasattr(os, "register_at_fork"):
    # The thread that held it at a fork does not exist in the child.
    os.register_at_fork(after_in_child=lambda: globals().update(_ONE_AT_A_TIME=threading.Lock()))


class Diverged(InputError):
    """No member is left."""


@dataclass(frozen=True)
class Trained:
    """The best state of each member that did not diverge. `members` are their numbers in the plan."""

    tables: Tables
    members: Tensor
    scores: Tensor
    best_steps: Tensor
    history: pd.DataFrame

    @classmethod
    def joined(cls, parts: list["Trained"]) -> "Trained":
        members, scores, steps = map(
            torch.cat, zip(*((p.members, p.scores, p.best_steps) for p in parts), strict=True)
        )
        history = pd.concat([part.history for part in parts]).sort_values(
            ["step", "member"], ignore_index=True
        )
        return cls(Tables.joined([part.tables for part in parts]), members, scores, steps, history)


def uses_gpu(settings: FitSettings) -> bool:
    if settings.trainer.name == "gpu" and not torch.cuda.is_available():
        raise InputError("trainer=gpu needs a CUDA device, and torch finds none. Use trainer=cpu.")
    return settings.trainer.name != "cpu" and torch.cuda.is_available()


def train(task: Task, plan: Plan, settings: FitSettings, progress: Progress = silent) -> Trained:
    """The members are shared out among the cores. Each starts and goes on as it would with all the others."""
    on_gpu = uses_gpu(settings)
    with (
        _ONE_AT_A_TIME,
        torch.random.fork_rng(devices=[0] if on_gpu else []),
        _quiet_lightning(),
        isolation(),
    ):
        # Once glibc has freed a block this large it keeps memory between steps, which saves page faults.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        _seed(plan.seed, on_gpu)
        module = EnsembleModule(task, plan, settings, progress)
        shares = torch.arange(plan.members).tensor_split(_share_count(plan, settings))
        parts = side_by_side([partial(_train_share, module, members, on_gpu) for members in shares])

    trained = Trained.joined(parts)
    if not len(trained.members):
        raise Diverged(
            f"Training diverged in every member, at a learning rate of {plan.learning_rate:g}. "
            "Set a lower learning_rate."
        )
    return trained


def _share_count(plan: Plan, settings: FitSettings) -> int:
    """How a plugin lays out its members is unknown, and dropout's draws would depend on the shares."""
    plugin = settings.shape.plugin or settings.gate.plugin or settings.regularizer.plugin
    if plugin or settings.regularizer.dropout or plan.steps < FEWEST_FORKED_STEPS:
        return 1
    return min(processes(), plan.members)


def _train_share(module: EnsembleModule, members: Tensor, on_gpu: bool) -> Trained:
    module.keep(members)
    _seed(module.plan.seed + 1, on_gpu)
    trainer = pl.Trainer(
        accelerator="cuda" if on_gpu else "cpu",
        devices=1,
        max_epochs=1,
        barebones=True,
        # Under Slurm, Lightning would otherwise take the job for its own and requeue it on a signal.
        plugins=[LightningEnvironment()],
    )
    try:
        trainer.fit(module, _stretches(len(module.task), module.plan))
    except SystemExit:
        # Lightning turns both signals into an exit, and for SIGTERM one that reports success.
        if trainer.received_sigterm:
            raise SystemExit(128 + signal.SIGTERM) from None
        if trainer.interrupted:
            raise KeyboardInterrupt from None
        raise
    best = module.best
    kept = (~best.diverged).nonzero()[:, 0].cpu()
    # Lightning has moved the network back to the CPU, but not the states that are kept beside it.
    scores, steps = best.scores.cpu()[kept], best.steps.cpu()[kept]
    return Trained(best.tables.select(kept), members[kept], scores, steps, _history(module, members))


def _seed(seed: int, on_gpu: bool) -> None:
    torch.random.default_generator.manual_seed(seed)
    if on_gpu:
        torch.cuda.manual_seed(seed)


def _stretches(rows: int, plan: Plan) -> Iterator[Tensor]:
    """The row numbers of a few steps at a time: (steps, batch size)."""
    generator = torch.Generator().manual_seed(plan.seed)
    batches: list[Tensor] = []
    for start in range(0, plan.steps, STRETCH):
        steps = min(STRETCH, plan.steps - start)
        while len(batches) < steps:
            order = torch.randperm(rows, generator=generator)
            batches[:0] = order[: rows - rows % plan.batch_size].split(plan.batch_size)
        yield torch.stack([batches.pop() for _ in range(steps)])


def _history(module: EnsembleModule, members: Tensor) -> pd.DataFrame:
    records = [
        (module.plan.stage, step, *values)
        for step, losses, scores in module.history
        for values in zip(members.tolist(), losses.tolist(), scores.tolist(), strict=True)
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
