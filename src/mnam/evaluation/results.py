"""The folds of a run, put together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mnam.columns.prepare import Prepared
from mnam.config.settings import RunSettings
from mnam.evaluation.folds import Fold
from mnam.evaluation.metrics import over_folds
from mnam.evaluation.reliability import share_inside
from mnam.evaluation.splits import featured_fold
from mnam.fitted.model import Fitted
from mnam.fitted.predictions import in_input_order
from mnam.io.names import counted


@dataclass(frozen=True)
class Results:
    """What figures, the report and loggers are made from.

    From `evaluate`, `folds` are all of them and `model` is the featured fold's, or None for a baseline.
    From `fit`, `model` has seen every row, and `folds` has only the featured one, for held-out scores.
    """

    verb: str
    settings: RunSettings
    table: Prepared
    splits: list[tuple[np.ndarray, np.ndarray]]
    folds: list[Fold]
    model: Fitted | None

    @property
    def featured(self) -> int:
        return featured_fold(self.table.dataset, self.settings.folds)

    @property
    def numbered(self) -> list[tuple[int, Fold]]:
        return list(enumerate(self.folds, self.featured if self.verb == "fit" else 0))

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        facts = [fold.facts for fold in self.folds]
        scored = facts[0]["metrics"]
        by_predictor = {
            name: over_folds(own["metrics"][name] for own in facts) if name in scored else None
            for name in ("ensemble", "glassbox")
        }
        return by_predictor | {
            "fit_seconds": sum(own["fit_seconds"] for own in facts),
            "fold_rows": [[len(rows) for rows in split] for split in self.splits],
            **{key: [own[key] for own in facts] for key in ("out_of_bag", "chosen")},
            "notes": [f"Fold {n}: {note}" for n, fold in self.numbered for note in fold.facts["notes"]]
            + self._coverage_notes()
            + self._impossible_notes(),
        }

    def _coverage_notes(self) -> list[str]:
        """Only a shortfall well beyond chance is worth a word."""
        covered = share_inside(self.scores, 0.9)
        if covered >= min(0.85, 0.9 - 3 * (0.9 * 0.1 / len(self.scores)) ** 0.5):
            return []
        rows = "later" if self.settings.data.time else "held-out"
        return [f"The 90% intervals held only {covered:.0%} of {rows} rows, so they are too narrow."]

    def _impossible_notes(self) -> list[str]:
        if not len(rows := self.scores.index[np.isinf(self.scores["nll"])]):
            return []
        return [
            f"There is no NLL, as {counted(len(rows), 'held-out row')} had a value unlike any in training, "
            f"such as {self.held_out['y'][rows[0]]:.10g}, to which the model gives no probability."
        ]

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """`fold`, `y` and the default predictor's columns for each tested row, indexed by input row."""
        frames = [fold.predictions.assign(fold=number) for number, fold in self.numbered]
        # With k=auto the folds' models differ in size, and a mode that a model lacks has no probability.
        columns = max((frame.columns for frame in frames), key=len)
        table = pd.concat(frames).sort_index()[["fold", *columns.drop("fold")]]
        table = table.fillna(
            {name: 0.0 for name in columns if name.startswith("mode") and name.endswith("_prob")}
        )
        table.insert(1, "y", pd.Series(self.table.dataset.target, self.table.rows))
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The columns of `Scorer.rows`, and `weight`, for each row of `held_out`."""
        return pd.concat([fold.scores for fold in self.folds]).sort_index()

    def predictions(self) -> pd.DataFrame:
        """The content of `predictions.csv`."""
        return in_input_order(self.held_out, self.table.n_input_rows, self.table.ids)

    def history(self) -> pd.DataFrame:
        """Each member's training loss and validation score at each check. A baseline has none."""
        return pd.concat([fold.history.assign(fold=number) for number, fold in self.numbered])
