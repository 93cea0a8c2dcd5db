"""Both toy examples, and the first one's control with independent features."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.concurvity.bench import PENALTY, Bench
from experiments.saving import save_figure, save_table
from mnam.datasets import generated

TOYS = {"independent": "y = x1, x2 independent", "twins": "y = x1 = x2", "absolute": "y = x2 = abs(x1)"}


def run(bench: Bench) -> None:
    figure, lines = Figure((10, 5.5), layout="constrained"), []
    for column, (toy, title) in zip(figure.subplots(2, 3, sharey="col").T, TOYS.items(), strict=True):
        variance = getattr(generated, toy)(None, np.random.default_rng(0))["y"].var()
        for axes, (label, penalty) in zip(column, {"off": [], "on": [PENALTY]}.items(), strict=True):
            scores, model = bench.evaluate(f"{toy}-{label}", f"data={toy}", "model=nam", *penalty)
            importance = model.importances().set_index("term")["importance"]
            shares = (importance / importance.sum())[["x1", "x2"]]
            lines.append(
                (title, label, scores["concurvity"], f"{1 - scores['rmse'] ** 2 / variance:.4f}", *shares)
            )
            for term, curve in model.curves().query("kind == 'knot'").groupby("term"):
                axes.plot(curve["x"], curve["mean"], label=f"f({term})")
            axes.set(title=f"{title}; penalty {label}", xlabel="feature", ylabel="contribution")
            axes.legend()
    header = ["Toy", "Penalty", "Concurvity", "R²", "Importance on x1", "on x2"]
    save_table(pd.DataFrame(lines, columns=header), bench.results / "toys.md")
    save_figure(figure, bench.results / "toys.png")
