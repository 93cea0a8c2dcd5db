"""Figures of importances, modes, calibration, concurvity, one row, and training."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.special import softmax
from scipy.stats import norm

from mnam.evaluation.reliability import Calibration
from mnam.explain.modes import modes, number_label
from mnam.report.canvas import INK, MUTED, RULE, heading, legend, panels, plain
from mnam.report.view import View, colour

MOST_BARS = 20
MOST_CORRELATED = 12
MOST_PARTS = 10


def importances_figure(view: View) -> Figure:
    table, target = view.importances.head(MOST_BARS), plain(view.model.target.name, 30)
    has_modes, height = view.model.n_modes > 1, 1.3 + 0.24 * len(table)
    figure, axes = panels(1 + has_modes, f"What {target} depends on", (3.6, height), left=1.9)
    _bars(axes[0], table["term"], table["importance"], colour(0))
    axes[0].hlines(range(len(table)), table["low"], table["high"], INK, lw=1.2)
    axes[0].set_xlabel(f"average effect on {target}")
    if has_modes:
        _bars(axes[1], [""] * len(table), table["logit"], colour(4))
        axes[1].set_xlabel("average effect on the modes' log-odds")
    legend(figure, {"10th to 90th percentile of the members": {"color": INK, "lw": 1.2}})
    return figure


def modes_figure(view: View) -> Figure:
    table, target = modes(view.model), plain(view.model.target.name, 30)
    size = (3.6, 1.3 + 0.55 * len(table))
    figure, axes = panels(2, f"The modes of {target}", size, left=2.6)
    paints = [colour(mode) for mode in table["mode"]]
    _bars(axes[0], [], 100 * table["share"], paints)
    reasons = ["\n".join(plain(x, 38) for x in text.split("; ")[:2]) for text in table["selected_by"]]
    axes[0].set_yticks(table["mode"], [f"Mode {i}\n{text}".strip() for i, text in enumerate(reasons)])
    axes[0].set_xlabel("% of rows")
    axes[1].hlines(table["mode"], table["mean"] - table["std"], table["mean"] + table["std"], paints, lw=3)
    axes[1].scatter(table["mean"], table["mode"], 45, paints)
    axes[1].set(ylim=axes[0].get_ylim(), yticks=[], xlabel=f"{target}: mean and own spread")
    return figure


def calibration_figure(found: Calibration, target: str) -> Figure:
    figure, (intervals, means) = panels(2, f"Calibration of {plain(target, 30)}", (3.6, 3.6))
    intervals.plot(100 * found.promised, 100 * found.covered, color=colour(0), lw=2)
    intervals.set(xlabel="% promised by an interval", ylabel="% of rows inside it")
    means.plot(found.predicted, found.actual, "o", color=colour(0), ms=5)
    means.set(xlabel="predicted, in bands of rows", ylabel="actual")
    for axes, start in ((intervals, 0), (means, found.actual[:1].sum())):
        axes.axline((start, start), slope=1, color=MUTED, lw=0.8, ls="--", zorder=0)
    legend(figure, {"perfect": {"color": MUTED, "lw": 0.8, "ls": "--"}})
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


def row_figure(view: View, positions: np.ndarray) -> Figure:
    """One row's distribution, and the terms that make up the mean of its likeliest mode."""
    parts, target = view.parts(positions), plain(view.model.target.name, 30)
    means, variances, logits = (view.values[0] + parts.sum(axis=0)).T
    chances, stds = softmax(logits), np.sqrt(variances)
    best = int(chances.argmax())
    figure, (bars, density) = panels(
        2, f"Predicted {target}: {number_label(chances @ means)}", (3.8, 3.4), left=1.9
    )

    order = np.argsort(-np.abs(parts[:, best, 0]))
    names, effects = [view.names[i] for i in order[:MOST_PARTS]], list(parts[order[:MOST_PARTS], best, 0])
    if len(rest := order[MOST_PARTS:]):
        names, effects = [*names, f"{len(rest):,} other terms"], [*effects, parts[rest, best, 0].sum()]
    _bars(bars, names, effects, colour(best))
    bars.axvline(0, color=MUTED, lw=0.8)
    heading(bars, f"Mode {best}: from {number_label(view.values[0, best, 0])} to {number_label(means[best])}")

    likely = np.flatnonzero(chances >= 0.005).tolist()
    y = np.sort((means + stds * np.linspace(-3.5, 3.5, 80)[:, None])[:, likely], axis=None)
    heights = chances * norm.pdf(y[:, None], means, stds)
    for mode in likely:
        density.fill_between(y, heights[:, mode], color=colour(mode), alpha=0.45, lw=0)
    density.plot(y, heights.sum(axis=1), color=INK, lw=1)
    density.set(yticks=[], ylim=(0, None), xlabel=target)
    heading(density, "The predicted distribution")
    legend(figure, {f"Mode {i} ({chances[i]:.0%})": {"color": colour(i), "lw": 5} for i in likely})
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


def _bars(axes: Axes, names: Iterable[str], lengths: ArrayLike, paint: str | list[str]) -> None:
    labels, sizes = [plain(name, 26) for name in names], np.array(lengths, dtype=float)
    axes.barh(range(len(sizes)), sizes, 0.65, color=paint, alpha=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(sizes) - 0.4, -0.6)
