"""Fitting and scoring one fold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.columns.prepare import Prepared
from mnam.config.settings import RunSettings
from mnam.evaluation.baselines import fit_baseline
from mnam.evaluation.metrics import Scorer, deviance_power
from mnam.explain.concurvity import held_out_concurvity
from mnam.families.distribution import Distribution
from mnam.families.target import Target
from mnam.fitted.model import Fitted
from mnam.fitted.predictions import posterior_columns, prediction_columns
from mnam.fitting.fit import fit
from mnam.training.task import Progress, silent


@dataclass(frozen=True)
class Fold:
    """One fold's results. `predictions` and `scores` are the default predictor's, indexed by input row.

    `facts` holds plain values: `metrics` by predictor, `fit_seconds`, `out_of_bag`, `chosen` and `notes`.
    """

    facts: dict[str, Any]
    predictions: pd.DataFrame
    scores: pd.DataFrame
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    model: Fitted | None = None


def run_fold(
    table: Prepared, split: tuple[np.ndarray, np.ndarray], settings: RunSettings, progress: Progress = silent
) -> Fold:
    """Everything is learnt from the split's training rows, and scored on its test rows."""
    training, test = (table.dataset.take(rows) for rows in split)
    rows = table.rows[split[1]]
    if settings.model.is_baseline:
        baseline = fit_baseline(training, settings)
        assess = partial(_assess, test, table, baseline.target, settings)
        metrics, *frames = assess(baseline.blocks(test.features), "ensemble", True)
        facts = {
            "metrics": {"ensemble": metrics},
            "fit_seconds": baseline.seconds,
            "out_of_bag": baseline.validation,
            "chosen": {"family": baseline.target.family.name},
            "notes": [],
        }
        return Fold(facts, *(frame.set_axis(rows) for frame in frames))

    result = fit(training, settings, progress)
    model, by_predictor = result.model.of_table(table, settings.data), {}
    assess = partial(_assess, test, table, model.target, settings)
    for name in model.predictors:
        metrics, *found = assess(model.blocks(test.features, name), name, name == model.predictor)
        by_predictor[name] = metrics | {"concurvity": held_out_concurvity(model, name, test)}
        if name == model.predictor:
            predictions, scores = found
    predictions["flags"] = model.encoder.flags(test.features)
    facts = {"metrics": by_predictor, "fit_seconds": result.seconds, "out_of_bag": result.out_of_bag}
    facts |= {"chosen": {"k": model.n_modes, **model.chosen}, "notes": list(model.notes)}
    return Fold(facts, predictions.set_axis(rows), scores.set_axis(rows), result.history, model)


def _assess(
    test: Dataset,
    table: Prepared,
    target: Target,
    settings: RunSettings,
    blocks: Iterable[Distribution],
    predictor: str,
    with_predictions: bool,
) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
    """The metrics, the rows' predictions if they are wanted, and the rows' scores."""
    power = deviance_power(target.family, table.dataset.target)
    scorer = Scorer(test.target, test.weights, settings.model.is_mean_only, power)
    frames, start, with_modes = [pd.DataFrame()], 0, predictor == "glassbox"
    for block in blocks:
        scorer.add(block)
        if with_predictions:
            frame = prediction_columns(block, settings.quantiles, settings.above, target.whole, with_modes)
            y = test.target[start : (start := start + len(block))]
            frames.append(frame.join(posterior_columns(block, y)) if with_modes else frame)
    return scorer.summary(), pd.concat(frames, ignore_index=True), scorer.rows().assign(weight=scorer.weights)
