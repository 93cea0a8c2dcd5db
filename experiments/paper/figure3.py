"""Figure 3: each mode's curves on California Housing. The appendix has the same for the other data sets."""

from matplotlib.figure import Figure

from experiments.paper.output import write_figure
from experiments.paper.runner import Runner, Source
from mnam import MNAMRegressor, plots


def main(runner: Runner) -> None:
    for source in runner.sources("california"):
        write_curves(runner, "figure3", source)


def model_of(runner: Runner, source: Source) -> MNAMRegressor:
    return runner.readable(source.name, source.overrides("defaults"))


def write_curves(runner: Runner, name: str, source: Source) -> None:
    model = model_of(runner, source)
    write_labelled(
        runner, name, source, plots.curves(model, model.importances()["term"].tolist(), spread=True)
    )


def write_labelled(runner: Runner, name: str, source: Source, figure: Figure) -> None:
    """A stand-in's figure says so, in its title and in its file's name."""
    if source.is_stand_in:
        figure.text(0.995, 0.995, source.title, ha="right", va="top", color="firebrick")
    write_figure(runner, name + source.name.removeprefix(source.dataset), figure)
