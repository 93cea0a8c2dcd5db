"""California Housing: fit against concurvity, and importances with and without the penalty."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.concurvity.bench import PENALTY, Bench
from experiments.saving import save_figure, save_table

PRESET = "preset"
STRENGTHS = {"nam": ("0", "0.3", "1", PRESET, "3"), "mnam": ("0", PRESET)}
FIT = {"nam": "rmse", "mnam": "crps"}


def tradeoff(bench: Bench) -> None:
    """The glass box's held-out scores over five folds. The times mean something only on a quiet machine."""
    figure, lines = Figure((9, 3.5), layout="constrained"), []
    for axes, (model, strengths) in zip(figure.subplots(1, 2), STRENGTHS.items(), strict=True):
        runs = {
            x: bench.evaluate(f"california-{model}-{x}", f"model={model}", _override(x))[0] for x in strengths
        }
        table = pd.DataFrame(runs).T[["concurvity", FIT[model], "seconds"]]
        axes.plot(table["concurvity"], table[FIT[model]], marker="o")
        axes.set(title=model.upper(), xlabel="held-out concurvity", ylabel=FIT[model].upper())
        for strength, (concurvity, fit, _) in table.iterrows():
            axes.annotate(strength, (concurvity, fit), xytext=(5, 4), textcoords="offset points")
            ratios = table.loc[strength] / table.iloc[0]
            changes = (1 / max(ratios.iloc[0], 1e-9), f"{ratios.iloc[1] - 1:+.1%}", ratios.iloc[2])
            lines.append((model.upper(), strength, concurvity, f"{FIT[model].upper()} {fit:.3f}", *changes))
        axes.margins(0.12)
    header = ["Model", "Strength", "Concurvity", "Fit", "Fall in concurvity", "Cost in fit", "Time ratio"]
    save_table(pd.DataFrame(lines, columns=header), bench.results / "tradeoff.md")
    save_figure(figure, bench.results / "tradeoff.png")


def importances(bench: Bench) -> None:
    """On the paper's nine raw columns, four of which measure a block group's size."""
    figure = Figure((8, 4), layout="constrained")
    axes, order = figure.subplots(), None
    for shift, (label, strength) in zip(
        (-0.2, 0.2), {"no penalty": "0", "penalty": PRESET}.items(), strict=True
    ):
        model = bench.evaluate(f"raw-{strength}", "data=california_raw", "model=nam", _override(strength))[1]
        table = model.importances().set_index("term")
        order = table.index if order is None else order
        table, places = table.loc[order], np.arange(len(order)) + shift
        axes.barh(places, table["importance"], height=0.38, label=label)
        axes.hlines(places, table["low"], table["high"], color="black")
    axes.set_yticks(range(len(table)), table.index)
    axes.invert_yaxis()
    axes.set(xlabel="mean absolute contribution (lines: 10th to 90th percentile of members)")
    axes.legend()
    save_figure(figure, bench.results / "importances.png")


def _override(strength: str) -> str:
    return PENALTY if strength == PRESET else f"regularizer.concurvity={strength}"
