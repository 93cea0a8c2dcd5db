"""What a report knows besides the model: its scores, and the table that it came from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.evaluation.breakdown import breakdown
from mnam.evaluation.metrics import deviance_power, over_folds
from mnam.evaluation.reliability import Calibration, calibration
from mnam.evaluation.results import Results
from mnam.evaluation.rivals import RIVALS, rival_scores, scored, training_rows
from mnam.fitted.model import Fitted
from mnam.report.wording import WORDINGS, Wording

MODEL = "This model"


@dataclass(frozen=True)
class Evidence:
    """`scores` has the metrics of each predictor, in the form of `metrics.json`, with this model's first.

    `shown` names the rows of `data` that may appear in the page, by position. `run` is None from Python.
    `is_lumpy` says that single values have a probability, so that a range holds more than it promises.
    """

    target: str
    data: Dataset | None = None
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    calibration: Calibration | None = None
    by: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    shown: dict[int, str] = field(default_factory=dict)
    run: Results | None = None
    is_lumpy: bool = False

    @property
    def is_too_narrow(self) -> bool:
        found = self.calibration
        return found is not None and np.interp(0.9, found.promised, found.covered) < 0.85

    @property
    def is_never_negative(self) -> bool:
        return self.data is not None and self.data.target.min() >= 0

    @property
    def wording(self) -> Wording | None:
        """That of the family which the run's featured fold chose, for a page that has no model."""
        if not (self.run and self.run.folds):
            return None
        chosen = dict(self.run.numbered)[self.run.featured].facts["chosen"].get("family", "gaussian")
        return WORDINGS["own" if self.run.settings.family.plugin else chosen]

    @property
    def headline(self) -> str:
        """The score to compare by. Predicting too little cannot win either, as it can MAE."""
        return "deviance" if all(own.get("deviance") for own in self.scores.values()) else "rmse"

    @property
    def rival(self) -> str | None:
        """The simple predictor that is hardest to beat."""
        found = [name for name in RIVALS if self.scores.get(name, {}).get(self.headline)]
        return min(found, key=lambda name: self.scores[name][self.headline]["mean"], default=None)

    @property
    def rival_rows(self) -> int | None:
        """How many rows the rivals were fitted on, if not on all that the model was."""
        most = training_rows(self.run.table.dataset) if self.run else 0
        return most if self.run and any(len(rows) > most for rows, _ in self.run.splits) else None


def run_evidence(results: Results) -> Evidence:
    table, data = results.table, results.table.dataset
    notes = [*table.notes, *(results.model.notes if results.model and results.verb == "fit" else ())]
    scores, found, by = {}, None, None
    if results.folds:
        metrics = results.metrics
        scores[MODEL] = metrics["glassbox"] or metrics["ensemble"]
        scores |= {"Its ensemble": metrics["ensemble"]} if metrics["glassbox"] else {}
        scores |= rival_scores(results)
        found = calibration(results.scores, data.target[np.searchsorted(table.rows, results.scores.index)])
        by = None if table.by is None else breakdown(results)
        notes += metrics["notes"]
    shown = {
        position: f"Row {row}" + ("" if table.ids is None else f": {table.ids.iloc[row]}")
        for position, row in enumerate(table.rows[: results.settings.report_rows])
    }
    is_lumpy = bool(results.folds) and _is_lumpy(results.scores)
    return Evidence(data.target_name, data, scores, found, by, tuple(notes), shown, results, is_lumpy)


def given_evidence(model: Fitted, data: Dataset) -> Evidence:
    """From rows that a user gives, whether or not the model has seen them."""
    scorer = scored(model.blocks(data.features), data, deviance_power(model.target.family, data.target))
    rows, scores = scorer.rows().assign(weight=1.0), {MODEL: over_folds([scorer.summary()])}
    found = calibration(rows, data.target)
    return Evidence(data.target_name, data, scores, found, notes=model.notes, is_lumpy=_is_lumpy(rows))


def _is_lumpy(scores: pd.DataFrame) -> bool:
    return bool((scores["pit"] - scores["pit_below"]).mean() > 0.002)
