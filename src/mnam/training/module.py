"""The LightningModule that trains every member of an ensemble at once."""

import math

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn.functional import dropout

from mnam.config.settings import FitSettings
from mnam.families.numerics import is_possible
from mnam.model.tables import Tables
from mnam.training import losses, penalties
from mnam.training.pruning import merge_cheapest
from mnam.training.start import has_spike, new_network
from mnam.training.stopping import BestStates
from mnam.training.task import Plan, Progress, Task, silent

VALIDATION_ROWS = 2048
WORST_ROW = 30.0
WARM_UP, PENALISED_WARM_UP = 0.15, 0.3
"""The share of steps at which the rate peaks. Undoing concurvity needs large steps for longer."""
PRUNING_SPAN = (0.2, 0.55)
FREE_MERGE = 0.001
CONCURVITY_WARM_UP, CONCURVITY_SETTLED = 0.05, 0.6
CONCURVITY_EVERY = 4
"""The penalty costs more than the rest of a step, so it is taken every few steps, that much stronger."""


class EnsembleModule(pl.LightningModule):
    """A batch holds the row numbers of a few steps. Each member has its own validation rows masked out.

    The loss is a sum over members and Adam works element by element, so members never affect each other.
    """

    steps_done = 0

    def __init__(self, task: Task, plan: Plan, settings: FitSettings, progress: Progress = silent) -> None:
        super().__init__()
        self.task, self.plan, self.settings, self.progress = task, plan, settings, progress
        self.automatic_optimization = False
        self.has_spike = has_spike(task, plan, settings)
        self.spread = float(task.target.std(correction=0)) or 1.0
        self.network = new_network(task, plan, settings)
        plugin = settings.regularizer.plugin
        self.own_penalty = plugin() if plugin else None
        self.steps_per_epoch = max(len(task) // plan.batch_size, 1)
        self.checks = _check_steps(
            plan.steps, self.steps_per_epoch, int(task.effective_rows) // task.rarity, settings
        )
        spare = plan.starting_modes - (
            task.fewest_modes if plan.prune_freely else int(plan.final_modes.min())
        )
        self.prunings = (np.linspace(*PRUNING_SPAN, spare) * plan.steps).astype(int).clip(1).tolist()
        self.history: list[tuple[int, Tensor, Tensor]] = []
        self._recent_losses: list[Tensor] = []

    def keep(self, members: Tensor) -> None:
        """Drop all other members, before training. Only the share with the first reports its progress."""
        if len(members) == (count := self.plan.members):
            return
        self.task = self.task.for_members(members)
        self.plan, self.progress = self.plan.select(members), silent if members[0] else self.progress
        whole, self.network = self.network.state_dict(), new_network(self.task, self.plan, self.settings)
        for name, own in self.network.state_dict().items():
            # Members run along the one axis that has shrunk, which they may share with the terms.
            for axis in np.flatnonzero(np.not_equal(own.shape, whole[name].shape)).tolist():
                own.copy_(
                    whole[name].unflatten(axis, (-1, count)).index_select(axis + 1, members).view_as(own)
                )

    def on_fit_start(self) -> None:
        self.task = task = self.task.to(self.device)
        self.validation = task.validation(VALIDATION_ROWS)
        self.trains_on = ~(task.held_out if task.unused is None else task.held_out | task.unused)
        self.mean_weight = torch.stack([task.weights[mask].sum() for mask in self.trains_on])[:, None] / len(
            task
        )
        needs_sizes = task.encoder.terms and (
            self.settings.regularizer.sparsity or self.plan.concurvity.any()
        )
        self.sizes = penalties.TermSizes(task) if needs_sizes else None
        tables = self.network.tabulate()
        patience = (self.settings.trainer.patience or math.inf) * self.steps_per_epoch
        self.best = BestStates(tables, self._score(tables), patience)
        self.best.update(0, tables, self.best.scores, self._is_settled(0))

    def loss(self, batch: Tensor) -> Tensor:
        """Each member's objective on these rows: (members,)."""
        task, settings, regularizer = self.task, self.settings, self.settings.regularizer
        rows, target = task.place(batch), task.target.index_select(0, batch)
        tables, where = self.network(rows)
        rows = rows.renumbered(where)
        if regularizer.feature_dropout:
            rows = rows.scaled(
                dropout(target.new_ones(len(batch), rows.n_terms), regularizer.feature_dropout)
            )
        modes = tables.modes(rows)

        per_row, responsibility = losses.ALGORITHMS[settings.algorithm](modes, target, settings.gate_weight)
        # One mode's likelihood minds its mean as it should, but a known mean still has less noise.
        if regularizer.mean_error and (tables.k > 1 or task.expected is not None):
            # Where events are rare, their squared errors are mostly noise.
            expected, strength = target, regularizer.mean_error / task.rarity
            if task.expected is not None:
                expected, strength = task.expected.index_select(0, batch), regularizer.mean_error
            per_row = per_row.add(losses.mean_error(modes, expected, self.spread), alpha=strength)

        weights = (
            self.trains_on.index_select(1, batch) * task.weights.index_select(0, batch) / self.mean_weight
        )
        step = penalties.Step(
            tables, rows, target, modes, weights, responsibility, self.steps_done / self.plan.steps
        )
        loss = (per_row * weights).mean(dim=1)
        return sum(self._penalties(step, where, loss.detach()), loss)

    def _penalties(self, step: penalties.Step, where: Tensor, loss: Tensor) -> list[Tensor]:
        plan, regularizer, found = self.plan, self.settings.regularizer, []
        if regularizer.output_penalty and step.rows.n_terms:
            found.append(regularizer.output_penalty * penalties.output_penalty(step))
        if self.sizes and regularizer.sparsity:
            found.append(regularizer.sparsity * self.sizes.sparsity(step.tables, where))
        is_due = step.progress >= CONCURVITY_WARM_UP and self.steps_done % CONCURVITY_EVERY == 0
        if plan.concurvity.any() and step.rows.n_terms > 1 and is_due:
            strength = CONCURVITY_EVERY * plan.concurvity.to(self.device) * step.modes.family.nat(loss)
            with_gate = step.tables.k > 1 and not self.settings.gate_in_use.plugin
            found.append(strength * penalties.concurvity_penalty(step, with_gate))
            if self.sizes and len(self.sizes.twins):
                found.append(strength * self.sizes.rivalry(step.tables, where))
        if self.own_penalty:
            found.append(self.own_penalty(step))
        return found

    def training_step(self, batches: Tensor) -> None:
        for batch in batches:
            if self.trainer.should_stop:
                return
            loss = self.loss(batch)
            loss.backward(torch.ones_like(loss))
            self.adam.step()
            self.adam.zero_grad()
            self._recent_losses.append(loss.detach())
            self.steps_done += 1
            self._after_step(self.steps_done)

    def _after_step(self, step: int) -> None:
        self._set_learning_rate(step)
        while self.prunings and self.prunings[0] <= step:
            self._prune()
        if step in self.checks:
            tables = self.network.tabulate()
            scores = self._score(tables)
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
            peak = PENALISED_WARM_UP if self.settings.regularizer.concurvity else WARM_UP
            factor = min(done / peak, (1 - done) / (1 - peak))
        self.adam.param_groups[0]["lr"] = factor * self.plan.learning_rate

    @torch.no_grad()
    def _score(self, tables: Tables) -> Tensor:
        """The family's own, or e^NLL where most targets are zero, as CRPS hardly notices the others."""
        modes, target = tables.own_modes(self.validation.rows), self.validation.target
        if self.task.rarity > 1 and modes.family.fits_spread:
            return self.validation.average(modes.nll(target).clamp(max=WORST_ROW)).exp()
        return self.validation.average(modes.family.score(modes, target))

    def _surplus(self) -> Tensor:
        active = is_possible(self.network.log_prior).sum(dim=1)
        return active - self.plan.final_modes.to(self.device)

    def _is_settled(self, step: int) -> Tensor:
        """Whether a member is pruned, and its concurvity penalty has had time to work."""
        is_early = step < CONCURVITY_SETTLED * self.plan.steps
        return (self._surplus() <= 0) & ~(is_early & (self.plan.concurvity > 0)).to(self.device)

    @torch.no_grad()
    def _prune(self) -> None:
        """A member waits as long as it can: it must merge once its surplus equals the chances left."""
        required = self._surplus() >= len(self.prunings)
        self.prunings.pop(0)
        modes = self.network.tabulate().own_modes(self.validation.rows)
        free_below = FREE_MERGE if self.plan.prune_freely else -math.inf
        keeps_spike = (self.plan.final_modes > 2).to(self.device) & (self.has_spike and self.plan.keeps_spike)
        merge_cheapest(self.network.log_prior, modes, self.validation, required, free_below, keeps_spike)


def _check_steps(steps: int, steps_per_epoch: int, rows: int, settings: FitSettings) -> set[int]:
    """A small table can be at its best after a few steps, and is cheap to check."""
    if settings.trainer.patience:
        return {*range(steps_per_epoch, steps, steps_per_epoch), steps}
    return set(np.linspace(0, steps, 13 if rows > 5000 else 41).round().astype(int).clip(1).tolist())
