"""Figure 1: linear regression, NAM and MNAM on linear, nonlinear and bimodal data, by formulas of ours."""

import numpy as np
import pandas as pd

from experiments.paper.drawing import draw_modes, draw_rows, grid
from experiments.paper.output import write_figure
from experiments.paper.runner import Runner, Source

DATASETS = ["linear", "nonlinear", "bimodal"]
MODELS = {"NAM": "nam", "MNAM, k=2": "mnam"}


def main(runner: Runner) -> None:
    figure, axes = grid(DATASETS, ["Data", "Linear regression", *MODELS], "x", sharey="row")
    for row, dataset in zip(axes, DATASETS, strict=True):
        frame = Source(dataset).frame()
        points = pd.DataFrame({"x": np.linspace(frame["x"].min(), frame["x"].max(), 200)})
        draw_rows(row, frame, "x")
        row[1].plot(points["x"], np.polyval(np.polyfit(frame["x"], frame["y"], 1), points["x"]), lw=2.7)
        for own, model in zip(row[2:], MODELS.values(), strict=True):
            fitted = runner.readable(f"{dataset}-{model}", [f"data={dataset}", f"model={model}", "k=2"])
            draw_modes(own, fitted, points, "x")
    write_figure(runner, "figure1", figure)
