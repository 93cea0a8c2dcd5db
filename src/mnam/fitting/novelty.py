"""Wider predictions for what training never saw: an unseen level, a new gap, a new id or a later time."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from mnam.config.settings import FitSettings
from mnam.fitting.findings import Sample
from mnam.fitting.time_level import TimeLevel
from mnam.fitting.validation import partitions
from mnam.model.centring import with_neutral_rows
from mnam.model.gates import AdditiveGate
from mnam.model.lookup import lookup, scatter
from mnam.model.tables import LATENT, Tables
from mnam.terms.encoder import Encoder
from mnam.training.runner import train
from mnam.training.task import Plan, Progress, Task

MEASURED_CELLS, FEWEST_ROWS = 2**19, 64
GATE_ROUNDS = 12
ID_MEMBERS, ID_ROWS = 10, 4096


@dataclass(frozen=True)
class Doubts:
    """`variances` (table rows,) is the least that each table row must add to the variance of a known row."""

    encoder: Encoder
    variances: Tensor

    @classmethod
    def of(
        cls,
        task: Task,
        id_name: str | None,
        level: TimeLevel | None,
        plan: Plan,
        settings: FitSettings,
        progress: Progress,
    ) -> "Doubts":
        encoder = task.encoder
        variances = level.variance.clone() if level else torch.zeros(int(encoder.offsets[-1]))
        for index, term in enumerate(encoder.terms):
            if term.axis.column == id_name:
                blank = [encoder.rows(index).start + row for row in term.blank_rows]
                variances[blank] = _new_id_error(task, index, plan, settings, progress)
        return cls(encoder, variances)

    def added_to(self, tables: Tables, sample: Sample) -> Tables:
        return _with_doubt(tables, self.encoder, sample, self.variances)


def _with_doubt(tables: Tables, encoder: Encoder, sample: Sample, least: Tensor) -> Tables:
    """An unseen level, or a gap where training had none, could have had any of the term's values.

    So each mode's variance grows by that of its mean curve over the rows that it serves, and the modes
    are as likely as they are over all the term's values.
    """
    if not encoder.terms:
        return tables
    tables, cells = tables.copied(), tables.members * tables.k
    few = sample.head(max(MEASURED_CELLS // cells, FEWEST_ROWS))
    served = few.served(tables).flatten(0, 1).T
    support = scatter(served, few.rows, len(tables.values)).view(-1, tables.members, tables.k) + 1e-9
    columns, logits = tables.columns, _vague_logits(tables, sample, len(encoder.terms))
    added = torch.zeros_like(support)
    for index, term in enumerate(encoder.terms):
        rows = encoder.rows(index)
        blank = [rows.start + row for row in term.blank_rows]
        weights, means = support[rows] / support[rows].sum(dim=0), columns["mean"][rows]
        added[blank] = (weights * (means - (weights * means).sum(dim=0)).square()).sum(dim=0)
        if tables.likelihood.family.link == "log":
            # The average of a multiplier lies above that of its logarithm.
            columns["mean"][blank] += added[blank] * tables.likelihood.scale / 2
        if logits is not None:
            columns[LATENT][blank] = logits[index]
    if "variance" in columns:
        columns["variance"].add_(added.maximum(least[:, None, None]) * ~tables.is_point)
    return tables


def _vague_logits(tables: Tables, sample: Sample, terms: int) -> Tensor | None:
    """For each term, the log-odds that keep the modes' shares if all rows have them: (terms, members, k)."""
    if tables.k == 1 or not isinstance(tables.gate, AdditiveGate):
        return None
    few = sample.head(max(MEASURED_CELLS // (tables.members * tables.k * terms), FEWEST_ROWS))
    latent, weights = tables.columns[LATENT], few.weights / few.weights.sum()
    whole, parts = lookup(latent, few.rows) + tables.log_prior, lookup(latent, few.rows.by_term())
    shares, others = torch.tensordot(weights, whole.softmax(dim=2), 1), whole[:, None] - parts
    logits = torch.tensordot(weights, parts, 1)
    for _ in range(GATE_ROUNDS):
        found = torch.tensordot(weights, (others + logits).softmax(dim=3), 1)
        logits += ((shares + 1e-6) / (found + 1e-6)).log()
    return logits


def _new_id_error(task: Task, index: int, plan: Plan, settings: FitSettings, progress: Progress) -> float:
    """The squared error of the location for a new id, beyond a known one's, in units of the curves.

    That is more than the id's own effects show, as any feature that is constant within an id learns some
    of them too. So it is measured on members that each never saw some of the ids.
    """
    ids, term = task.positions[:, index], task.encoder.terms[index]
    halves = [partitions(ids.numpy(), ID_MEMBERS // 2, settings.seed + half) for half in range(2)]
    unseen = torch.from_numpy(np.concatenate(halves))
    own = task.for_members(torch.arange(ID_MEMBERS) % len(task.held_out))
    judging = own.held_out & ~unseen
    own = replace(
        own, held_out=torch.where(judging.any(dim=1, keepdim=True), judging, own.held_out), unused=unseen
    )
    trained = train(own, replace(plan.repeated(ID_MEMBERS), stage="trying new ids"), settings, progress)
    tables = with_neutral_rows(trained.tables, task.encoder)
    rows, _ = task.thinned(torch.arange(len(task)), ID_ROWS)
    strangers = replace(task, positions=task.positions.index_fill(1, torch.tensor(index), term.size - 1))
    is_new, link = unseen[trained.members][:, rows], task.likelihood.family.link_function
    means = (tables.modes(source.place(rows)).mean().numpy() for source in (task, strangers))
    known, new = (torch.from_numpy(link.of(mean)) / task.likelihood.scale for mean in means)
    gaps = (new - (known * ~is_new).sum(dim=0) / (~is_new).sum(dim=0)) * is_new
    # The product of two members' gaps leaves out their own noise, which a pool averages away too.
    products = (gaps.sum(dim=0).square() - gaps.square().sum(dim=0))[is_new.sum(dim=0) == 2] / 2
    return float(products.nanmean().nan_to_num().clamp(min=0))
