"""Figure 6: NAM collapses the four curves, and MNAM recovers them with k=4 and with k=10."""

from experiments.paper.drawing import draw_modes, draw_rows, grid
from experiments.paper.output import write_figure
from experiments.paper.runner import Runner, Source

MODELS = {"NAM": "model=nam", "MNAM, k=4": "k=4", "MNAM, k=10": "k=10"}


def main(runner: Runner) -> None:
    models = [
        runner.readable(f"synthetic-{own.replace('=', '-')}", ["data=synthetic", own])
        for own in MODELS.values()
    ]
    groups = Source("synthetic").frame().groupby("x2")
    figure, axes = grid([f"x2 = {x2:g}" for x2, _ in groups], ["Data", *MODELS], "x1", sharey="all")
    for row, (_, frame) in zip(axes, groups, strict=True):
        draw_rows(row, frame, "x1")
        points = frame[["x1", "x2"]].drop_duplicates().sort_values("x1")
        for own, model in zip(row[1:], models, strict=True):
            draw_modes(own, model, points, "x1")
    write_figure(runner, "figure6", figure)
