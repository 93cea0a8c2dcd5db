"""From a data set to a fitted model: the one training path of the command line and the estimator."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import torch

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.families.catalogue import candidates
from mnam.families.isolation import isolated
from mnam.fitted.model import Fitted, predicting
from mnam.fitting.balance import balanced
from mnam.fitting.calibration import widened, widening
from mnam.fitting.choosing_family import chosen_family
from mnam.fitting.comparing import do_modes_pay
from mnam.fitting.consensus import consensus
from mnam.fitting.encoding import Encoded
from mnam.fitting.findings import Sample, measure
from mnam.fitting.glassbox import distil
from mnam.fitting.noisy_levels import with_noisy_levels
from mnam.fitting.novelty import Doubts
from mnam.fitting.out_of_bag import out_of_bag, with_measured_spread
from mnam.fitting.pilots import with_concurvity
from mnam.fitting.time_level import time_level
from mnam.fitting.wild import without_wild_rows
from mnam.io.names import counted
from mnam.model.centring import centred, with_flat_points, with_neutral_rows, without_traces
from mnam.model.tables import Tables
from mnam.terms.learning import learn_encoder
from mnam.training.runner import train, uses_gpu
from mnam.training.task import Progress, Task, silent

MEASURED_ROWS = 100_000


@dataclass(frozen=True)
class Fit:
    """A model and how its training went.

    `history` has each member's losses at each check. `out_of_bag` has the ensemble's `crps`, `mae` and
    `rmse` in the target's units, each row predicted only by members that did not train on it.
    """

    model: Fitted
    history: pd.DataFrame
    out_of_bag: dict[str, float]
    seconds: float


@isolated
def fit(data: Dataset, settings: FitSettings, progress: Progress = silent) -> Fit:
    started = time.perf_counter()
    candidates(data, settings)
    data, notes = without_wild_rows(data)
    encoded = Encoded.of(data, settings)
    notes += encoded.notes
    entrant = chosen_family(encoded, progress)
    task, target = entrant.task, entrant.target
    if level := time_level(task, entrant.plan, settings, progress):
        task = replace(task, level=level.mean)
    plan = with_concurvity(task, entrant.plan, settings, progress)
    trained = train(task, plan, settings, progress)
    if lost := sorted(set(range(settings.members)) - set(trained.members.tolist())):
        notes.append(
            f"{len(lost)} of {counted(settings.members, 'member')} diverged and were left out "
            f"(numbers {', '.join(map(str, lost))}). A lower learning_rate prevents this."
        )

    def balance(tables: Tables) -> Tables:
        return balanced(tables, task, partial(predicting, settings)) if settings.family.balance else tables

    ensemble = with_neutral_rows(with_flat_points(trained.tables.without_pruned()), task.encoder)
    if plan.concurvity.any():
        ensemble = without_traces(ensemble, task.encoder)
    ensemble = with_measured_spread(ensemble, task, trained.members)
    # Before the totals are balanced, which every row has a hand in.
    clean = out_of_bag(ensemble, task, trained.members)
    ensemble = balance(ensemble)

    predictors, histories, by_k = {"ensemble": ensemble}, [trained.history], np.empty((0, 3))
    sample, factor = _sample(task, settings.seed), 1.0
    if settings.predictor == "glassbox":
        if settings.model.is_mean_only:
            box = consensus(ensemble, sample, bool(plan.concurvity.any()))
        else:
            verdict = partial(do_modes_pay, trained, task, target, plan, settings, progress)
            distilled = distil(ensemble, task, plan, settings, progress, verdict)
            factor = widening(clean, task)
            box, by_k = widened(distilled.tables, factor, sample), distilled.by_k
            histories.append(distilled.history)
        predictors["glassbox"] = _tidied(balance(box), task, sample)
    elif ensemble.k == 1:
        predictors["ensemble"] = centred(ensemble, task.encoder, sample.support(ensemble.averaged()))

    doubts = Doubts.of(task, data.id_name, level, plan, settings, progress)
    predictors = {
        name: doubts.added_to(with_noisy_levels(tables, clean, task), sample)
        for name, tables in predictors.items()
    }

    chosen: dict[str, float | str] = {
        "family": target.family.name,
        "steps": plan.steps,
        "batch_size": plan.batch_size,
        "learning_rate": plan.learning_rate,
        **{name: round(float(getattr(plan, name)[0]), 6) for name in ("smoothness", "concurvity")},
        "widening": round(factor, 3),
        "variance_floor": target.likelihood.floor,
        "best_step": float(trained.best_steps.median()),
        "diverged": len(lost),
    }
    model = Fitted(task.encoder, target, predictors, settings, chosen=chosen, notes=tuple(notes))
    if model.predictor == "glassbox" or ensemble.k == 1:
        readable = predictors[model.predictor].averaged()
        model = replace(model, findings=measure(readable, ensemble, task.encoder, sample, by_k))
    scores = {"crps": clean.crps(), "mae": clean.error(1), "rmse": clean.error(2) ** 0.5}
    scores = {name: value * target.unit for name, value in scores.items()}
    return Fit(model, pd.concat(histories, ignore_index=True), scores, time.perf_counter() - started)


def check(data: Dataset, settings: FitSettings) -> None:
    """Raise now what `fit` would raise about its settings, before a run's folder is touched."""
    uses_gpu(settings)
    candidates(data, settings)
    if settings.periodic:
        learn_encoder(data.take(np.arange(2)), 2, settings.periodic)
    for node in (settings.model, settings.shape, settings.gate, settings.regularizer):
        if node.plugin:
            node.plugin.resolve()


def _sample(task: Task, seed: int) -> Sample:
    most = min(MEASURED_ROWS, 5_000_000 // (len(task.encoder.terms) + 1))
    rows = torch.randperm(len(task), generator=torch.Generator().manual_seed(seed))[:most]
    return Sample(task.place(rows), task.target[rows], task.weights[rows] * len(task) / len(rows))


def _tidied(box: Tables, task: Task, sample: Sample) -> Tables:
    """With its modes in rising order of the target that they serve, and its curves centred."""
    served = sample.served(box)
    order = (served @ sample.target / served.sum(dim=2).clamp(min=1e-9)).argsort(dim=1, stable=True)
    box = with_flat_points(box).reordered(order)
    support = sample.support(box)
    return centred(with_neutral_rows(box, task.encoder, support), task.encoder, support)
