"""Table 1: MAE and likelihood of NAM, pNAM and MNAM."""

from collections.abc import Iterator

from experiments.paper.output import NOT_RUN, Row, changes, compare, score
from experiments.paper.runner import SETTINGS, Runner, Source

MODELS = ("nam", "pnam", "mnam")
CELLS = {
    "NAM MAE": ("nam", "mode_mae"),
    "pNAM likelihood": ("pnam", "likelihood"),
    "MNAM MAE": ("mnam", "mode_mae"),
    "MNAM likelihood": ("mnam", "likelihood"),
}
INTRO = (
    "MAE is the sum over modes of probability x |mode mean - y|, and lower is better. Likelihood is the mean "
    "density at the target, and higher is better. Ours are means over folds for the ensemble, with Table 5's "
    "k, unless the row says otherwise."
)


def main(runner: Runner) -> None:
    for source, settings in runner.jobs():
        for model in (*MODELS, *["auto"] * (settings == "defaults")):
            runner.evaluate(source, settings, model)

    def measure(source: Source, settings: str) -> Iterator[Row]:
        folders = {model: runner.folder(source, settings, model) for model in MODELS}
        for predictor, remark in (("ensemble", ""), ("glassbox", ", glass box")):
            cells = [score(folders[model], metric, predictor) for model, metric in CELLS.values()]
            yield [SETTINGS[settings] + remark, *cells, changes(folders.values())]
        auto = runner.folder(source, settings, "auto")
        cells = [score(auto, metric) if model == "mnam" else NOT_RUN for model, metric in CELLS.values()]
        yield [f"{SETTINGS[settings]}, k=auto", *cells, changes([auto])]

    compare(runner, "table1", INTRO, list(CELLS), measure)
