"""A W&B workspace whose panels show what `wandb_runs` logs."""

from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

SCORES = ("crps", "mae", "nll", "coverage90", "balance", "concurvity")
TUNED = (
    *("learning_rate", "steps", "k", "gate_weight", "shape.smoothness"),
    *(
        f"regularizer.{key}"
        for key in ("mean_error", "sparsity", "weight_decay", "output_penalty", "concurvity")
    ),
)
CHARTED_CURVES = 6


def dashboard(entity: str, project: str) -> workspaces.Workspace:
    objective = panels.SummaryMetric("out_of_bag/crps")
    axes = [panels.ParallelCoordinatesPlotColumn(panels.Config(key)) for key in TUNED]
    axes.append(panels.ParallelCoordinatesPlotColumn(objective))
    sections: dict[str, list[Any]] = {
        "Held-out scores": [
            *(panels.BarPlot(title=name, metrics=[f"score/{name}"]) for name in SCORES),
            panels.LinePlot(title="CRPS by fold", x="fold", y=["folds/score/crps"]),
            _scatter("Fit against time", "fit_seconds", "score/crps"),
        ],
        "Calibration and curves": [
            _lines("calibration", "Coverage of central intervals", x="nominal", y="observed"),
            *(
                _lines(f"curves/{rank}", f"Term {rank + 1} by importance", x="x", y="mean", stroke="mode")
                for rank in range(CHARTED_CURVES)
            ),
        ],
        "Training": [
            panels.LinePlot(
                title=f"{stage}: {name}", x=f"training/{stage}/step", y=[f"training/{stage}/{name}"]
            )
            for stage in ("ensemble", "glassbox")
            for name in ("train_loss", "validation_score")
        ],
        "Search": [
            panels.ParallelCoordinatesPlot(title="Trials", columns=axes),
            panels.ParameterImportancePlot(with_respect_to=objective.name),
            _scatter("Fit against concurvity", "out_of_bag/concurvity", objective.name),
        ],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="mnam",
        sections=[workspaces.Section(name=name, panels=own, is_open=True) for name, own in sections.items()],
    )


def _scatter(title: str, x: str, y: str) -> panels.ScatterPlot:
    return panels.ScatterPlot(title=title, x=panels.SummaryMetric(x), y=panels.SummaryMetric(y))


def _lines(key: str, title: str, **fields: str) -> panels.CustomChart:
    query = {"summaryTable": {"tableKey": f"{key}_table"}}
    return panels.CustomChart(
        query=query, chart_name="wandb/line/v0", chart_fields=fields, chart_strings={"title": title}
    )
