"""The LightningModule that trains every member of an ensemble at once."""

import math
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn.functional import dropout, pad

from mnam.model.lookup import Placement
from mnam.model.modes import Modes, is_active
from mnam.model.network import AdditiveNetwork
from mnam.settings import FitSettings
from mnam.training import losses, penalties
from mnam.training.pruning import merge_cheapest
from mnam.training.stopping import BestStates
from mnam.training.task import Plan, Progress, Task, silent

VALIDATION_ROWS = 2048
WARM_UP = 0.3
PRUNING_SPAN = (0.2, 0.55)
FREE_MERGE = 0.001
CONCURVITY_WARM_UP, CONCURVITY_SETTLED = 0.05, 0.6
CONCURVITY_EVERY = 4
"""The penalty costs more than the rest of a step, so it is taken every few steps, that much stronger."""


class EnsembleModule(pl.LightningModule):
    """A batch is a tensor of row numbers. Every member sees it, with its own validation rows masked out.

    The loss is a sum over members and Adam works element by element, so members never affect each other.
    """

    def __init__(self, task: Task, plan: Plan, settings: FitSettings, progress: Progress = silent) -> None:
        super().__init__()
        self.task, self.plan, self.settings, self.progress = task, plan, settings, progress
        self.has_spike = has_spike = (
            task.point_mass is not None and settings.spare_modes > 0 and plan.starting_modes > 2
        )
        centres = pad(_spread_centres(task, plan.starting_modes - has_spike), (0, int(has_spike)))
        self.network = AdditiveNetwork(task.encoder, settings, centres, plan.smoothness, task.floor)
        if has_spike and task.point_mass is not None:
            self.network.pin_last_mode(task.point_mass)
        plugin = settings.regularizer.plugin
        self.own_penalty = plugin() if plugin else None
        self.steps_per_epoch = max(len(task) // plan.batch_size, 1)
        self.checks = _check_steps(plan.steps, self.steps_per_epoch, len(task), settings)
        spare = plan.starting_modes - (1 if plan.prune_freely else int(plan.final_modes.min()))
        self.prunings = (np.linspace(*PRUNING_SPAN, spare) * plan.steps).astype(int).clip(1).tolist()
        self.history: list[tuple[int, Tensor, Tensor]] = []
        self._recent_losses: list[Tensor] = []

    def on_fit_start(self) -> None:
        self.task = task = self.task.to(self.device)
        self.validation = task.validation(VALIDATION_ROWS)
        self.trains_on = (~task.held_out).T.contiguous()
        self.mean_weight = torch.stack([task.weights[~mask].sum() for mask in task.held_out]) / len(task)
        needs_sizes = task.encoder.terms and (
            self.settings.regularizer.sparsity or self.plan.concurvity.any()
        )
        self.sizes = penalties.TermSizes(task) if needs_sizes else None
        tables = self.network.tabulate()
        patience = (self.settings.trainer.patience or math.inf) * self.steps_per_epoch
        self.best = BestStates(tables, self._score(tables.own_modes(self.validation.rows)), patience)
        self.best.update(0, tables, self.best.scores, self._is_settled(0))

    def loss(self, batch: Tensor) -> Tensor:
        """Each member's objective on these rows: (members,)."""
        task, settings, regularizer = self.task, self.settings, self.settings.regularizer
        rows, target = task.place(batch), task.target[batch]
        tables, where = self.network(rows)
        rows = Placement(where[rows.index], rows.weight)
        if regularizer.feature_dropout:
            rows = rows.scaled(
                dropout(target.new_ones(len(batch), rows.n_terms), regularizer.feature_dropout)
            )
        modes = tables.modes(rows)

        if settings.model.name == "nam":
            per_row, responsibility = losses.squared_error_loss(modes, target)
        elif settings.algorithm == "ht":
            per_row, responsibility = losses.hard_threshold_loss(modes, target, settings.gate_weight)
        else:
            per_row, responsibility = losses.soft_threshold_loss(modes, target, settings.gate_weight)
        if regularizer.mean_error and tables.k > 1:
            per_row = per_row + regularizer.mean_error * losses.mean_error(modes, task.expected[batch])

        weights = self.trains_on[batch].T * task.weights[batch] / self.mean_weight[:, None]
        step = penalties.Step(
            tables, rows, target, modes, weights, responsibility, self.global_step / self.plan.steps
        )
        return sum(self._penalties(step, where), (per_row * weights).mean(dim=1))

    def _penalties(self, step: penalties.Step, where: Tensor) -> list[Tensor]:
        plan, regularizer, found = self.plan, self.settings.regularizer, []
        if regularizer.output_penalty and step.rows.n_terms:
            with_variances = self.settings.model.name != "nam"
            found.append(regularizer.output_penalty * penalties.output_penalty(step, with_variances))
        if self.sizes and regularizer.sparsity:
            found.append(regularizer.sparsity * self.sizes.sparsity(step.tables, where))
        is_due = step.progress >= CONCURVITY_WARM_UP and self.global_step % CONCURVITY_EVERY == 0
        if plan.concurvity.any() and step.rows.n_terms > 1 and is_due:
            strength = CONCURVITY_EVERY * plan.concurvity.to(self.device)
            if self.settings.model.name == "nam":
                strength = strength * penalties.nat_in_squared_error(step)
            with_gate = step.tables.k > 1 and not self.settings.gate.plugin
            found.append(strength * penalties.concurvity_penalty(step, with_gate))
            if self.sizes and len(self.sizes.twins):
                found.append(strength * self.sizes.rivalry(step.tables, where))
        if self.own_penalty:
            found.append(self.own_penalty(step))
        return found

    def training_step(self, batch: Tensor) -> Tensor:
        loss = self.loss(batch)
        self._recent_losses.append(loss.detach())
        return loss.sum()

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        step = self.global_step
        self._set_learning_rate(step)
        while self.prunings and self.prunings[0] <= step:
            self._prune()
        if step in self.checks:
            tables = self.network.tabulate()
            scores = self._score(tables.own_modes(self.validation.rows))
            self.best.update(step, tables, scores, self._is_settled(step))
            self.history.append((step, torch.stack(self._recent_losses).mean(dim=0).cpu(), scores.cpu()))
            self._recent_losses.clear()
            self.trainer.should_stop = bool(self.best.stopped.all())
            self.progress(self.plan.stage, step / self.plan.steps)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # The gradient of the paper's weight_decay x (the sum of squared parameters) / terms.
        decay = 2 * self.settings.regularizer.weight_decay / max(len(self.task.encoder.terms), 1)
        betas = (0.9, 0.95 if self.settings.trainer.schedule == "one_cycle" else 0.999)
        self.adam = torch.optim.Adam(self.parameters(), betas=betas, weight_decay=decay, fused=True)
        self._set_learning_rate(0)
        return self.adam

    def _set_learning_rate(self, step: int) -> None:
        if self.settings.trainer.schedule == "decay":
            factor = self.settings.trainer.decay ** (step // self.steps_per_epoch)
        else:
            done = (step + 1) / (self.plan.steps + 1)
            factor = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        self.adam.param_groups[0]["lr"] = factor * self.plan.learning_rate

    def _score(self, modes: Modes) -> Tensor:
        """CRPS, which unlike NLL is not ruled by a few outlying rows. For NAM, the squared error."""
        if self.settings.model.name == "nam":
            return self.validation.average((modes.means - self.validation.target)[:, 0].square())
        return self.validation.average(modes.crps(self.validation.target))

    def _surplus(self) -> Tensor:
        active = is_active(self.network.log_prior).sum(dim=1)
        return active - self.plan.final_modes.to(self.device)

    def _is_settled(self, step: int) -> Tensor:
        """Whether a member is pruned, and its concurvity penalty has had time to work."""
        is_early = step < CONCURVITY_SETTLED * self.plan.steps
        return (self._surplus() <= 0) & ~(is_early & (self.plan.concurvity > 0)).to(self.device)

    def _prune(self) -> None:
        """A member waits as long as it can: it must merge once its surplus equals the chances left."""
        required = self._surplus() >= len(self.prunings)
        self.prunings.pop(0)
        modes = self.network.tabulate().own_modes(self.validation.rows)
        free_below = FREE_MERGE if self.plan.prune_freely else -math.inf
        keeps_spike = (self.plan.final_modes > 2).to(self.device) & (self.has_spike and self.plan.keeps_spike)
        merge_cheapest(self.network.log_prior, modes, self.validation, required, free_below, keeps_spike)


def _spread_centres(task: Task, k: int) -> Tensor:
    """Each member's first intercepts: one from each of k equal slices of its training targets."""
    if k == 1:
        return torch.zeros(len(task.held_out), 1)
    every = len(task) // 20_000 + 1
    levels = (torch.arange(k) + torch.rand(len(task.held_out), k)) / k
    pairs = zip(task.held_out, levels, strict=True)
    return torch.stack([task.target[~mask][::every].quantile(own) for mask, own in pairs])


def _check_steps(steps: int, steps_per_epoch: int, rows: int, settings: FitSettings) -> set[int]:
    """A small table can be at its best after a few steps, and is cheap to check."""
    if settings.trainer.patience:
        return {*range(steps_per_epoch, steps, steps_per_epoch), steps}
    return set(np.linspace(0, steps, 13 if rows > 5000 else 41).round().astype(int).clip(1).tolist())
