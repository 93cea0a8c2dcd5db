"""Table 5: the values that a search finds for MNAM."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import pandas as pd

from experiments.paper.output import Row, changes, compare
from experiments.paper.runner import PUBLISHED, SETTINGS, Runner, Source, read

KEYS = list(PUBLISHED["table5"]["california"])
COLUMNS = ["Learning rate", "Weight decay", "Output penalty", "k", "Cross-entropy weight"]
INTRO = (
    "Ours are the winners of `search=paper`, by out-of-bag CRPS on the first fold's training rows. Trial 0 "
    "has the values that the settings start from, which for the paper's are the published ones."
)


def main(runner: Runner) -> None:
    def folder(source: Source, settings: str) -> Path:
        return runner.runs / settings / source.name / "search"

    # The paper chose one mode for FICO, so the range must reach it.
    search = ["search=paper", "k=int(interval(1,10))", f"hydra.sweeper.n_trials={runner.trials}"]
    for source, settings in runner.jobs():
        runner.mnam(["evaluate", "-m", *source.overrides(settings), *search], folder(source, settings))

    def measure(source: Source, settings: str) -> Iterator[Row]:
        out = folder(source, settings)
        if config := read(out / "best" / "config.yaml"):
            values = [reduce(dict.get, key.split("."), config) for key in KEYS]
            cells = [value if isinstance(value, str) else f"{value:.4g}" for value in values]
            trials = len(pd.read_csv(out / "trials.csv"))
            winner = read(out / "optimization_results.yaml")["best_trial"]
            yield [SETTINGS[settings], *cells, f"trial {winner} of {trials}, {changes([out])}"]

    compare(runner, "table5", INTRO, COLUMNS, measure)
