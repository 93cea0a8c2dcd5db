"""One trial of a search, in its worker. It is given only the training rows of fold 0."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.config.plain import flattened
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.evaluation import splits
from mnam.runs.folder import Run, fingerprint, recorded
from mnam.runs.loading import load_table

_rows: dict[str, Dataset] = {}
"""The latest search's rows, so that a worker reads its table once."""


@dataclass(frozen=True)
class Trial:
    """Scores any settings for the search whose id is `search`."""

    search: str
    data_hash: str | None
    members: int
    objectives: list[str]

    def __call__(self, settings: RunSettings) -> dict[str, Any]:
        """The `scores`, the `seconds` of training and the settings `used`, with `auto` filled in."""
        settings = replace(settings, members=min(settings.members, self.members), predictor="ensemble")
        folder = Run(Path(str(settings.out)))
        asked = (self.search, folder.path.name, recorded(replace(settings, out=None)))
        identity = fingerprint(repr(asked).encode())[:32]
        # The trial may have ended after its driver did.
        if (result := folder.record("trial.json")).get("id") == identity:
            return result
        rows, started = self._training_rows(settings), time.perf_counter()
        scores, chosen, history = _train(rows, settings, "concurvity" in self.objectives)
        if bad := [name for name in self.objectives if not math.isfinite(scores[name])]:
            raise InputError(f"The trial's {bad[0]} is {scores[bad[0]]}.")
        used = {
            key: chosen.get(key.removesuffix(".name").rpartition(".")[2], value) if value == "auto" else value
            for key, value in flattened(recorded(settings)).items()
        }
        result = {"id": identity, "scores": scores, "seconds": time.perf_counter() - started, "used": used}
        folder.write("trial.json", result)
        if settings.logger.name == "wandb":
            from mnam.runs.wandb_runs import log_trial

            log_trial(folder, settings, result, history)
        return result

    def _training_rows(self, settings: RunSettings) -> Dataset:
        if self.search not in _rows:
            table, data_hash = load_table(settings)
            if data_hash != self.data_hash:
                raise InputError("The table has changed since the search began.")
            training, _ = splits.folds(table.dataset, settings)[0]
            _rows.clear()
            _rows[self.search] = table.dataset.take(training)
        return _rows[self.search]


def _train(
    rows: Dataset, settings: RunSettings, with_concurvity: bool
) -> tuple[dict[str, float], dict[str, Any], pd.DataFrame]:
    """The out-of-bag scores, what was chosen for `auto`, and the training history."""
    # The driver imports this module too, and on a cluster it never trains.
    if settings.model.is_baseline:
        from mnam.evaluation.baselines import fit_baseline

        return fit_baseline(rows, settings).validation, {}, pd.DataFrame()
    from mnam.explain.concurvity import held_out_concurvity
    from mnam.fitting.fit import fit

    result = fit(rows, settings)
    scores = dict(result.out_of_bag)
    if with_concurvity:
        if (concurvity := held_out_concurvity(result.model, "ensemble", rows)) is None:
            raise InputError("Concurvity needs at least two terms, and this table gives one.")
        scores["concurvity"] = concurvity
    return scores, result.model.chosen, result.history
