"""Table 2: the time and the epochs that one member takes to train."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from experiments.paper.output import NOT_RUN, Row, changes, compare, number
from experiments.paper.runner import SETTINGS, Runner, Source, read
from mnam import load

MODELS = ("nam", "mnam")
COLUMNS = [f"{model.upper()} {what}" for what in ("seconds", "s per epoch", "epochs") for model in MODELS]
INTRO = (
    "Ours are one fit of the ensemble on as many rows as a training fold, with its seconds divided among the "
    "members. Epochs are steps x batch size / rows, up to where the median member stopped. The published "
    "times are from other hardware."
)


def main(runner: Runner) -> None:
    def folder(source: Source, settings: str, model: str) -> Path:
        return runner.runs / settings / source.name / "timing" / model

    # Or the first fit would be charged for it.
    import_module("mnam.cli.fit")
    for source, settings in runner.jobs():
        rows = len(source.frame()) * (source.folds - 1) // source.folds
        for model in MODELS:
            overrides = [
                *source.overrides(settings),
                f"model={model}",
                f"data.rows={rows}",
                "predictor=ensemble",
            ]
            runner.timed_fit(overrides, folder(source, settings, model))

    def measure(source: Source, settings: str) -> Iterator[Row]:
        folders = [folder(source, settings, model) for model in MODELS]
        cells = [cell for pair in zip(*map(_cost, folders), strict=True) for cell in pair]
        yield [SETTINGS[settings], *cells, changes(folders)]

    compare(runner, "table2", INTRO, COLUMNS, measure)


def _cost(folder: Path) -> list[str]:
    """A member's seconds, seconds per epoch, and epochs."""
    if not (folder / "seconds.json").exists() or not (folder / "model.safetensors").exists():
        return [NOT_RUN] * 3
    model = load(folder).fitted_
    seconds = read(folder / "seconds.json")["wall"] / model.settings.members
    per_step = model.chosen["batch_size"] / sum(model.encoder.terms[0].counts)
    epochs = model.chosen["steps"] * per_step
    if patience := model.settings.trainer.patience:
        epochs = min(epochs, model.chosen["best_step"] * per_step + patience)
    return [number(seconds), number(seconds / epochs), number(epochs)]
