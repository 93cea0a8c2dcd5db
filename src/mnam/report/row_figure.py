"""The figure of one row: its parts, and its predicted distribution."""

from dataclasses import replace

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mnam.explain.curves import mixture_of
from mnam.explain.modes import number_label
from mnam.families.distribution import Distribution
from mnam.families.mixture import Mixture
from mnam.io.names import counted
from mnam.report.canvas import INK, MUTED, bars, heading, legend, panels, plain
from mnam.report.view import View, colour

MOST_PARTS = 10
LEAST_CHANCE = 0.005
FAR = 3e-4
STEPS = 160
MOST_WHOLE_BARS = 60


def row_figure(view: View, positions: np.ndarray, exposure: np.ndarray | None = None) -> Figure:
    """The terms that make up the mean of the row's likeliest mode with curves, and its distribution.

    `exposure` holds the row's own, as a multiple of the unit.
    """
    parts, target = view.parts(positions), plain(view.model.target.name, 30)
    sums = view.values[0] + parts.sum(axis=0)
    found = Distribution(mixture_of(view.model, sums[None], exposure))
    chances, per = found.weights[0], view.per_exposure(1.0 if exposure is None else exposure[0])
    best = max(view.curved, key=lambda mode: chances[mode])
    title = f"Predicted {target}: {number_label(found.mean()[0])}" + (per and f", {plain(per)}")
    figure, (left, right) = panels(2, title, (3.8, 3.4), left=1.9)

    order = np.argsort(-np.abs(parts[:, best, 0]))
    names, effects = [view.names[i] for i in order[:MOST_PARTS]], list(parts[order[:MOST_PARTS], best, 0])
    if len(rest := order[MOST_PARTS:]):
        names, effects = [*names, counted(len(rest), "other term")], [*effects, parts[rest, best, 0].sum()]
    if exposure is not None and exposure[0] not in (0, 1):
        names.append("the exposure")
        effects.append(float(found.mixture.parameters[0][0, best, 0]) - sums[best, 0])
    scale, low, high = view.scale, min([0, *effects]), max([0, *effects])
    bars(left, names, scale.shown(effects) - scale.shown(0), colour(best), float(scale.shown(0)))
    margin = 0.05 * (high - low) or 0.05
    scale.fit_axis(left, "x", (low - margin, high + margin), is_effect=True)
    left.axvline(float(scale.shown(0)), color=MUTED, lw=0.8)
    base, mean = float(scale.shown(view.values[0, best, 0])), found.means[0, best]
    heading(left, f"Mode {best}: from {number_label(base)} to {number_label(mean)}")

    likely = np.flatnonzero(chances >= LEAST_CHANCE).tolist()
    _distribution(right, view, found, [mode for mode in view.curved if mode in likely or mode == best])
    right.set_xlabel(target)
    heading(right, "The predicted distribution")
    legend(figure, {f"{view.mode_name(i)} ({chances[i]:.0%})": {"color": colour(i), "lw": 5} for i in likely})
    return figure


def _distribution(axes: Axes, view: View, found: Distribution, modes: list[int]) -> None:
    """The modes' probabilities in narrow cells, and a spike at each value that rows pile up on."""
    mixture, chances = found.mixture, found.weights[0]
    is_whole, edges = mixture.family.is_discrete or mixture.support.rounds, _edges(view, found, modes)
    has_bars = is_whole and np.ptp(edges) <= MOST_WHOLE_BARS
    if is_whole:
        edges = (
            np.unique(np.r_[edges, edges[-1] + 1, np.clip(view.marks, edges[0], edges[-1]) + 1].round()) - 0.5
        )
    widths, middles, total = np.diff(edges), (edges[1:] + edges[:-1]) / 2, 0 * edges[1:]
    for mode in modes:
        own = _only(mixture, [mode], len(middles))
        heights = chances[mode] * (own.cdf_below(edges[1:]) - own.cdf(edges[:-1])).clip(min=0) / widths
        heights[np.isin(middles, view.marks)] = 0
        if has_bars:
            axes.bar(middles, heights, 0.8, total, color=colour(mode), alpha=0.6)
        else:
            axes.fill_between(middles, heights, color=colour(mode), alpha=0.45, lw=0)
        total = total + heights
    if has_bars:
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    else:
        axes.plot(middles, total, color=INK, lw=1)
        axes.set_yticks([])
    for mark in view.marks:
        if (chance := float(found.cdf(mark)[0] - found.cdf_below(mark)[0])) >= LEAST_CHANCE:
            height = chance if has_bars else (total.max(initial=0) or 1) * max(chance, 0.1)
            _spike(axes, view, (mark, height), chance, is_left=mark < edges.mean())
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


def _edges(view: View, found: Distribution, modes: list[int]) -> np.ndarray:
    """As many steps across each mode, however narrow it is."""
    # A long tail would squeeze all the rest into a corner.
    tail = LEAST_CHANCE / max(found.weights[0, modes].sum(), 0.1) if view.scale.multiplies else FAR
    low, high = _only(found.mixture, modes).quantile([FAR, 1 - tail])[0]
    ends = np.array([_only(found.mixture, [mode]).quantile([FAR, 1 - FAR])[0] for mode in modes]).clip(
        low, high
    )
    return np.unique(
        np.r_[np.linspace(ends[:, 0], ends[:, 1], STEPS).ravel(), np.clip(view.marks, low, high)]
    )


def _spike(axes: Axes, view: View, top: tuple[float, float], chance: float, is_left: bool) -> None:
    (mark, height), owners = top, np.flatnonzero(view.points == top[0])
    paint = colour(owners[0]) if len(owners) else INK
    axes.plot([mark, mark], [0, height], "-o", markevery=[1], lw=2.5, color=paint)
    shift, side = ((6, 4), "left") if is_left else ((-6, 4), "right")
    text = f"exactly {number_label(mark)}: {chance:.0%}"
    axes.annotate(text, top, shift, textcoords="offset points", ha=side, size=8, color=INK)


def _only(mixture: Mixture, modes: list[int], rows: int = 1) -> Distribution:
    """The row's distribution given that one of these modes serves it, repeated."""
    own = mixture.mapped(lambda x: x[:, modes])[torch.zeros(rows, dtype=torch.long)]
    return Distribution(replace(own, log_weights=own.log_weights.log_softmax(dim=1)))
