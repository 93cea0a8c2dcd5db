"""`mnam evaluate`: cross-validation."""

from typing import Any

import numpy as np

from mnam.config.settings import RunSettings
from mnam.evaluation import splits
from mnam.io.console import say
from mnam.io.writing import write_csv
from mnam.runs.folder import claim, fingerprint
from mnam.runs.loading import load_table, reprinted


def run(settings: RunSettings) -> None:
    table, data_hash = load_table(settings)
    if reprinted("evaluate", settings, data_hash):
        return
    # These import Lightning, which takes seconds that a finished or refused run need not wait for.
    from mnam.cli.stages import fold_in, publish
    from mnam.evaluation.results import Results
    from mnam.fitting.fit import check

    check(table.dataset, settings)
    folds = splits.folds(table.dataset, settings)
    with claim("evaluate", settings, data_hash) as folder:
        folder.note(split_hash=fingerprint(table.dataset.target, *(test for _, test in folds)))
        done = [fold_in(folder, number, table, split, settings) for number, split in enumerate(folds)]
        model = done[splits.featured_fold(table.dataset, settings.folds)].model
        results = Results("evaluate", settings, table, folds, done, model)
        if folder.is_winner:
            _label_seen_folds(results.metrics, folds)
        write_csv(results.predictions(), folder.output("predictions.csv"))
        publish(folder, results)
    seconds = results.metrics["fit_seconds"]
    say(f"Mean ± deviation over {len(folds)} folds, fitted in {seconds:.1f} s. Results are in {folder.path}")


def _label_seen_folds(metrics: dict[str, Any], folds: list[tuple[np.ndarray, np.ndarray]]) -> None:
    """A search tunes on fold 0's training rows. Only in time order are they no other fold's test rows."""
    metrics["seen_by_search"] = [bool(np.isin(test, folds[0][0]).any()) for _, test in folds]
    if any(metrics["seen_by_search"]):
        metrics["notes"].append(
            "Fold 0 is the clean score. The other folds were seen by the search that chose these settings, "
            "so their scores and the mean are optimistic."
        )
