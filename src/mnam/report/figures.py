"""Figures of importances, modes, calibration, concurvity and training."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mnam.evaluation.reliability import Calibration
from mnam.explain.curves import mixture_of
from mnam.explain.modes import modes
from mnam.families.distribution import Distribution
from mnam.report.canvas import INK, MUTED, RULE, bars, heading, legend, panels, plain
from mnam.report.view import View, colour

MOST_BARS = 20
MOST_CORRELATED = 12


def importances_figure(view: View) -> Figure:
    table, target = view.importances.head(MOST_BARS), plain(view.model.target.name, 30)
    has_modes, height = view.model.n_modes > 1, 1.3 + 0.24 * len(table)
    figure, axes = panels(1 + has_modes, f"What {target} depends on", (3.6, height), left=1.9)
    size, unit = view.scale.size, view.scale.size_unit
    bars(axes[0], table["term"], size(table["importance"]), colour(0))
    axes[0].hlines(range(len(table)), size(table["low"]), size(table["high"]), INK, lw=1.2)
    axes[0].set_xlabel(f"average effect on {target}{unit and ', in ' + unit}")
    if has_modes:
        bars(axes[1], [""] * len(table), table["logit"], colour(4))
        axes[1].set_xlabel("average effect on the modes' log-odds")
    legend(figure, {"10th to 90th percentile of the members": {"color": INK, "lw": 1.2}})
    return figure


def modes_figure(view: View) -> Figure:
    table, target = modes(view.model), plain(view.model.target.name, 30)
    size = (3.6, 1.3 + 0.55 * len(table))
    figure, axes = panels(2, f"The modes of {target}", size, left=2.6)
    paints = [colour(mode) for mode in table["mode"]]
    bars(axes[0], [], 100 * table["share"], paints)
    reasons = ["\n".join(plain(x, 38) for x in text.split("; ")[:2]) for text in table["selected_by"]]
    axes[0].set_yticks(
        table["mode"], [f"{view.mode_name(i)}\n{text}".strip() for i, text in enumerate(reasons)]
    )
    axes[0].set_xlabel("% of rows")
    spans = _spans(view)
    axes[1].hlines(table["mode"], spans[:, 0], spans[:, 1], paints, lw=3)
    axes[1].scatter(table["mean"], table["mode"], 45, paints)
    axes[1].set(ylim=axes[0].get_ylim(), yticks=[], xlabel=f"{target}: mean and own spread")
    heading(axes[1], plain(view.per_exposure()))
    return figure


def _spans(view: View) -> np.ndarray:
    """Where the middle two thirds of each mode's typical rows lie, as one deviation does for a bell."""
    sums = view.values[:1].copy()
    sums[..., 1] = np.maximum(view.variances, sums[..., 1])
    # Each mode as a row of its own.
    apart = mixture_of(view.model, sums).mapped(lambda x: x.transpose(1, 2))
    return Distribution(replace(apart, log_weights=0 * apart.log_weights)).quantile([0.1587, 0.8413])


def calibration_figure(found: Calibration, target: str) -> Figure:
    figure, (intervals, means) = panels(2, f"Calibration of {plain(target, 30)}", (3.6, 3.6))
    intervals.plot(100 * found.promised, 100 * found.covered, color=colour(0), lw=2)
    intervals.set(xlabel="% promised by an interval", ylabel="% of rows inside it")
    intervals.axline((0, 0), slope=1, color=MUTED, lw=0.8, ls="--", zorder=0)
    heading(intervals, "Are the ranges honest?")
    bands = np.arange(len(found.predicted)) + 1
    means.plot(bands, found.predicted, ".-", color=colour(1), lw=1.5)
    means.errorbar(bands, found.actual, found.margin, fmt="o", color=colour(0), ms=4, lw=1)
    means.set(xlabel="rows, from the lowest predictions up", ylabel=f"mean {plain(target, 24)}", xticks=bands)
    heading(means, "Actual against predicted, by decile")
    keys: dict[str, dict] = {
        "perfect": {"color": MUTED, "lw": 0.8, "ls": "--"},
        "predicted": {"color": colour(1), "lw": 1.5},
        "actual, ± two standard errors": {"color": colour(0), "marker": "o", "ms": 4, "lw": 0},
    }
    legend(figure, keys)
    return figure


def concurvity_figure(view: View) -> Figure:
    figure, axes = panels(2, "Absolute correlation between terms", (3.9, 4.05), left=1.5, bottom=1.2)
    tables = view.correlations(MOST_CORRELATED)
    names = list(tables[0].index)
    labels = [plain(name, 20) for name in names]
    for own, table, title in zip(axes, tables, ("of the features", "of their contributions"), strict=True):
        cells = np.where(np.eye(len(names)), np.nan, table.to_numpy(float))
        own.pcolormesh(cells if names else [[np.nan]], cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.5)
        for row, column in np.argwhere(cells >= 0.3):
            ink = "white" if (x := cells[row, column]) > 0.6 else INK
            own.text(column + 0.5, row + 0.5, f"{x:.2f}", ha="center", va="center", size=7, color=ink)
        middles = np.arange(len(names)) + 0.5
        own.set_xticks(middles, labels, rotation=45, ha="right", rotation_mode="anchor")
        own.set_yticks(middles, labels if own is axes[0] else [""] * len(names))
        own.invert_yaxis()
        heading(own, title)
    return figure


def training_figure(history: pd.DataFrame) -> Figure:
    """The first fold's members, in each stage of training."""
    history = history[history["fold"] == (first := history["fold"].min())]
    stages = list(history.groupby("stage", sort=False))
    figure, axes = panels(2 * len(stages), f"Training of fold {first}: a line for each member")
    for index, (stage, lines) in enumerate(stages):
        for own, column in zip(axes[2 * index :], ("train_loss", "validation_score"), strict=False):
            table = lines.pivot_table(column, "step", "member").replace([np.inf, -np.inf], np.nan)
            own.plot(table.index, table.to_numpy(), color=colour(index), lw=0.7, alpha=0.45, marker=",")
            own.set_xlabel("step")
            own.grid(axis="y", color=RULE, lw=0.5)
            heading(own, f"{stage}: {column.replace('_', ' ')}")
    return figure
