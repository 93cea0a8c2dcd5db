"""Figure 4: which mode of price against population is active, by income and by distance from the coast."""

from experiments.paper.figure3 import model_of
from experiments.paper.output import write_figure
from experiments.paper.runner import Runner
from mnam import plots

PLACES = ({"Latitude": 36.75, "Longitude": -119.8}, {"Latitude": 34.0, "Longitude": -118.48})
"""Fresno, inland, and Santa Monica, by the beach. The paper does not say which places it took."""


def main(runner: Runner) -> None:
    for source in runner.sources("california"):
        frame = source.frame()
        incomes = [{"MedInc": income} for income in frame["MedInc"].quantile([0.01, 0.99])]
        figure = plots.activation(model_of(runner, source), "Population", [*incomes, *PLACES])
        write_figure(runner, "figure4", figure)
