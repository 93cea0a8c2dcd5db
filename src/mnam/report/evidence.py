"""What a report knows besides the model: its scores, and the table that it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.config.settings import ModelSettings
from mnam.evaluation.baselines import fit_baseline
from mnam.evaluation.breakdown import breakdown
from mnam.evaluation.metrics import Scorer, over_folds
from mnam.evaluation.reliability import Calibration, calibration
from mnam.evaluation.results import Results
from mnam.families.distribution import Mixture
from mnam.fitted.model import Fitted
from mnam.report.view import at_most

BASELINE_ROWS = 20_000
MODEL, LINEAR, AVERAGE = "This model", "Linear baseline", "Always the average"


@dataclass(frozen=True)
class Evidence:
    """`scores` has the metrics of each predictor, in the form of `metrics.json`, with this model's first.

    `shown` names the rows of `data` that may appear in the page, by position. `run` is None from Python.
    """

    target: str
    data: Dataset | None = None
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    calibration: Calibration | None = None
    by: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    shown: dict[int, str] = field(default_factory=dict)
    run: Results | None = None

    @property
    def baseline_is_sampled(self) -> bool:
        splits = self.run.splits if self.run else []
        return any(len(rows) > BASELINE_ROWS for split in splits for rows in split)


def run_evidence(results: Results) -> Evidence:
    table, data = results.table, results.table.dataset
    notes = [*table.notes, *(results.model.notes if results.model and results.verb == "fit" else ())]
    scores, found, by = {}, None, None
    if results.folds:
        metrics = results.metrics
        scores[MODEL] = metrics["glassbox"] or metrics["ensemble"]
        scores |= {"Its ensemble": metrics["ensemble"]} if metrics["glassbox"] else {}
        scores |= _baseline_scores(results)
        found = calibration(results.scores, data.target[np.searchsorted(table.rows, results.scores.index)])
        by = None if table.by is None else breakdown(results)
        notes += metrics["notes"]
    shown = {
        position: f"Row {row}" + ("" if table.ids is None else f": {table.ids.iloc[row]}")
        for position, row in enumerate(table.rows[: results.settings.report_rows])
    }
    return Evidence(data.target_name, data, scores, found, by, tuple(notes), shown, results)


def given_evidence(model: Fitted, data: Dataset) -> Evidence:
    """From rows that a user gives, whether or not the model has seen them."""
    scorer = _scored(model.blocks(data.features), data)
    found = calibration(scorer.rows().assign(weight=1.0), data.target)
    return Evidence(
        data.target_name, data, {MODEL: over_folds([{**scorer.summary()}])}, found, notes=model.notes
    )


def _baseline_scores(results: Results) -> dict[str, dict[str, Any]]:
    folds: dict[str, list] = {LINEAR: [], AVERAGE: []}
    for split in results.splits:
        training, test = (results.table.dataset.take(at_most(rows, BASELINE_ROWS)) for rows in split)
        if results.settings.model.name != "linear":
            linear = fit_baseline(training, ModelSettings("linear"), results.settings.seed)
            folds[LINEAR].append(_scored(linear.blocks(test.features), test).summary())
        mean = np.average(training.target, weights=training.weights)
        std = np.average((training.target - mean) ** 2, weights=training.weights) ** 0.5 or 1.0
        folds[AVERAGE].append(_scored([Mixture.gaussian(np.full(len(test), mean), std)], test).summary())
    return {name: over_folds(own) for name, own in folds.items() if own}


def _scored(blocks: Iterable[Mixture], data: Dataset) -> Scorer:
    # As a point predictor, since that spares the draws for EMD, which no report shows.
    scorer = Scorer(data.target, data.weights, point=True)
    for block in blocks:
        scorer.add(block)
    return scorer
