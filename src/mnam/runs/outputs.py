"""The files that each verb writes, by their paths inside its folder. See docs/formats.md."""

from pathlib import Path
from typing import Any

from mnam.config.settings import RunSettings
from mnam.io.digest import is_intact

RECORD = "run.json"
SWEEP_RECORD = "sweep.json"
MODEL = "model.safetensors"
LOG = "log.txt"
SEARCH = "search"
"""The verb in the record of a search's folder."""
STUDY = ("study.db", "study.db-journal")
WINNER = (f"best/{RECORD}", f"best/{LOG}")
"""What a search's record lists of `best/`. The winner's own record has the rest."""
_FOLD = ("predictions.parquet", "scores.parquet", "history.parquet", MODEL, "fold.json")


def planned(verb: str, settings: RunSettings, search: dict[str, Any] | None = None) -> list[str]:
    """All that a run may write besides its record. A search also has its `STUDY` and its `trial_files`."""
    names = ["config.yaml"]
    if verb == SEARCH:
        is_tradeoff = len((search or {}).get("objectives", ())) > 1
        return [*names, "trials.csv", "optimization_results.yaml", *["tradeoff.png"] * is_tradeoff, *WINNER]
    if verb == "predict":
        return [*names, "predictions.csv", *["explanations.csv"] * settings.explain]
    has_curves, has_by = not settings.model.is_baseline, settings.by is not None
    names += [MODEL if verb == "fit" else "predictions.csv", *["report.html"] * settings.report]
    names += ["curves.csv", "curves.png"] * has_curves
    if verb == "evaluate" or settings.report or has_by:
        names += ["metrics.json", *["history.csv", "training.png"] * has_curves, *["by.csv"] * has_by]
        names += [f"folds/{fold}/{name}" for fold in range(settings.folds) for name in _FOLD]
    return names


def trial_files(number: int | str) -> tuple[str, str]:
    return f"trials/{number}/trial.json", f"trials/{number}/{LOG}"


def implied(record: dict[str, Any], settings: RunSettings, folder: Path) -> list[str]:
    """What a run has written whose record is from before records listed their files.

    That is what its verb writes under its settings, as far as its `outputs` or its folds show it to have got.
    """
    verb = record["verb"]
    names = planned(verb, settings, record.get("search"))
    if verb == SEARCH:
        numbers = [path.name for path in folder.glob("trials/*") if path.name.isdigit()]
        return [*names, *STUDY, *(name for number in numbers for name in trial_files(number))]
    featured = f"folds/{settings.folds - 1 if settings.data.time else 0}/"
    names = [
        name
        for name in names
        if not name.startswith("folds/") or name.startswith(featured) or (verb != "fit" and MODEL not in name)
    ]
    if "outputs" in record:
        return [name for name in names if name.partition("/")[0] in record["outputs"]]
    names = [x for x in names if MODEL not in x or ((folder / x).is_file() and is_intact(folder / x))]
    folds = len(list(folder.glob("folds/*/fold.json")))
    reached_results = {
        "evaluate": folds >= settings.folds,
        "fit": MODEL in names and (folds > 0 or "metrics.json" not in names),
        "predict": record.get("state") != "failed",
    }
    early = ("config.yaml", MODEL, "folds")
    return [name for name in names if reached_results.get(verb) or name.partition("/")[0] in early]
