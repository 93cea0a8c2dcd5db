"""Figures 7 to 11: each mode's curves on the other five data sets."""

from experiments.paper.figure3 import write_curves
from experiments.paper.runner import Runner

FIGURES = {"fico": 7, "mimic": 8, "bike": 9, "acs_income": 10, "acs_travel": 11}


def main(runner: Runner) -> None:
    for source in runner.sources(*FIGURES):
        write_curves(runner, f"figure{FIGURES[source.dataset]}", source)
