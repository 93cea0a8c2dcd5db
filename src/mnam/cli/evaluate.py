"""`mnam evaluate`: cross-validation."""

from typing import Any

from mnam.cli.console import say
from mnam.cli.stages import fold_in, load_table, publish
from mnam.data import splits
from mnam.data.writing import write_csv
from mnam.evaluation.results import Results
from mnam.runs import claim, fingerprint
from mnam.settings import RunSettings


def run(settings: RunSettings) -> dict[str, Any]:
    table, data_hash = load_table(settings)
    folds = splits.folds(table.dataset, settings.folds, settings.seed)
    with claim("evaluate", settings, data_hash) as folder:
        folder.note(split_hash=fingerprint(table.dataset.target, *(test for _, test in folds)))
        done = [fold_in(folder, number, table, split, settings) for number, split in enumerate(folds)]
        results = Results("evaluate", settings, table, folds, done, done[0].model)
        write_csv(results.predictions(), folder.path / "predictions.csv")
        publish(folder, results)
    seconds = results.metrics["fit_seconds"]
    say(f"Mean ± deviation over {len(folds)} folds, fitted in {seconds:.1f} s. Results are in {folder.path}")
    return results.metrics
