"""Table 3: MAE against the baselines. Table 6 is the same runs, scored by EMD."""

from collections.abc import Iterator

from experiments.paper.output import NOT_RUN, Row, changes, compare, score
from experiments.paper.runner import SETTINGS, Runner, Source

MODELS = {"LR": "linear", "NAM": "nam", "MNAM": "mnam", "EBM": "ebm", "GBT": "gbt"}
OURS = ("nam", "mnam")
INTRO = "MAE as in Table 1; lower is better."
BASELINES = " The baselines are tuned as in the paper, so they are in the row of its settings."


def main(runner: Runner) -> None:
    against_baselines(runner, "table3", "mode_mae", INTRO)


def against_baselines(runner: Runner, name: str, metric: str, intro: str) -> None:
    for source, settings in runner.jobs():
        for model in MODELS.values() if settings == "paper" else OURS:
            runner.evaluate(source, settings, model)

    def measure(source: Source, settings: str) -> Iterator[Row]:
        folders = [runner.folder(source, settings, model) for model in MODELS.values()]
        yield [SETTINGS[settings], *(score(folder, metric) for folder in folders), changes(folders)]
        auto = runner.folder(source, settings, "auto")
        cells = [score(auto, metric) if model == "mnam" else NOT_RUN for model in MODELS.values()]
        yield [f"{SETTINGS[settings]}, k=auto", *cells, changes([auto])]

    compare(runner, name, intro + BASELINES, list(MODELS), measure)
