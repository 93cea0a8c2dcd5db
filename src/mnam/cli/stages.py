"""The stages that `evaluate` and `fit` share: run or resume a fold, and publish."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mnam.columns.prepare import Prepared
from mnam.config.settings import RunSettings
from mnam.evaluation.breakdown import breakdown
from mnam.evaluation.folds import Fold, run_fold
from mnam.evaluation.results import Results
from mnam.evaluation.splits import featured_fold
from mnam.explain.curves import curves
from mnam.fitted.file import FILE_NAME, can_save, save_model, saved_model
from mnam.io.console import number, progress_bar, say, show_metrics, show_table
from mnam.io.writing import write_csv
from mnam.report.pages import write_pages
from mnam.runs.folder import Run
from mnam.runs.wandb_runs import log_results

_FRAMES = ("predictions", "scores", "history")


def fold_in(
    run: Run, index: int, table: Prepared, split: tuple[np.ndarray, np.ndarray], settings: RunSettings
) -> Fold:
    """Read the fold back if it was finished, and otherwise run it. Its facts are written last."""
    inside = f"folds/{index}"
    folder = Run(run.path / inside)
    model = saved_model(folder.path, settings.family.plugin)
    if folder.has("fold.json") and (model or not folder.has(FILE_NAME)):
        frames = {name: pd.read_parquet(folder.path / f"{name}.parquet") for name in _FRAMES}
        if "pit_below" not in (scores := frames["scores"]):
            # In format 1, no value had a probability of its own.
            scores["pit_below"] = scores["pit"]
        say(f"Fold {index}: already done.")
        return Fold(folder.read("fold.json"), **frames, model=model)
    with progress_bar(f"Fold {index}") as progress:
        fold = run_fold(table, split, settings, progress)
    family = fold.model.target.described() if fold.model else fold.facts["chosen"]["family"]
    if index != featured_fold(table.dataset, settings.folds):
        fold = replace(fold, model=None)
    for name in _FRAMES:
        getattr(fold, name).to_parquet(run.output(f"{inside}/{name}.parquet"))
    if fold.model and can_save(settings, fold.model.predictor):
        save_model(fold.model, run.output(f"{inside}/{FILE_NAME}"))
    run.write_output(f"{inside}/fold.json", fold.facts)
    crps = list(fold.facts["metrics"].values())[-1]["crps"]
    seconds = fold.facts["fit_seconds"]
    say(f"Fold {index}: CRPS {number(crps, 4)}, fitted in {seconds:.1f} s. The family is {family}.")
    return fold


def publish(run: Run, results: Results) -> None:
    """Write and print all that follows from the folds."""
    say("")
    if results.folds:
        run.write_output("metrics.json", results.metrics)
        show_metrics(results.metrics)
        if len(history := results.history()):
            write_csv(history, run.output("history.csv"))
        if results.table.by is not None:
            write_csv(levels := breakdown(results), run.output("by.csv"))
            say(f"Held-out results by '{results.table.by.name}'. These are associations, not causes.")
            say("The bias is predicted minus actual.\n")
            show_table(
                levels.columns,
                ([number(x, 3) if isinstance(x, float) else x for x in line] for line in levels.values),
            )
    if results.model and results.model.findings:
        write_csv(curves(results.model), run.output("curves.csv"))
    write_pages(results, run)
    if results.settings.logger.name == "wandb":
        log_results(run, results)
