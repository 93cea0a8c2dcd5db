"""Figures of a model's curves, and of which curves a subgroup lights up."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from scipy.special import softmax

from mnam.explain.curves import PARTS
from mnam.explain.modes import number_label
from mnam.report.canvas import MUTED, RULE, heading, legend, panels, plain
from mnam.report.view import Curve, View, colour

MOST_PANELS = 12
TITLES = {
    "mean": "Effect on {}",
    "level": "{} along each term",
    "variance": "Variance added to {}",
    "logit": "Effect on the log-odds of each mode of {}",
}
FAINT = 0.1


def curves_figure(
    view: View,
    terms: Sequence[int] | None = None,
    part: str = "mean",
    spread: bool = False,
    level: bool | None = None,
) -> Figure:
    """A panel for each term, by default the most important.

    `spread` adds each mode's own deviation, and `level` its base level, which by default several modes get.
    """
    terms = view.ranking[:MOST_PANELS] if terms is None else terms
    level = part == "mean" and (view.model.n_modes > 1 if level is None else level)
    title = TITLES["level" if level else part].format(plain(view.model.target.name, 30))
    title += ": one member, not the ensemble" if view.is_member else ""
    figure, axes = panels(len(terms), title)
    spread = spread and part == "mean"
    for own, index in zip(axes, terms, strict=True):
        curve = view.curve(index)
        y, band = curve.values[..., PARTS.index(part)], 2 * curve.se * (part == "mean")
        y = y + level * view.values[0, :, 0]
        _lines(own, curve, y, curve.presence, np.full_like(y, 1.7), band)
        for sign in (-1, 1) if spread else ():
            _lines(own, curve, y + sign * curve.std, curve.presence, np.ones_like(y), dotted=True)
        reach = np.maximum(band / 2, curve.std * spread)
        _frame(own, curve, np.stack([y - reach, y + reach])[:, curve.presence >= curve.presence.max() / 2])
        own.axhline(0, color=RULE, lw=0.8, zorder=0)
        heading(own, plain(curve.name, 22 if curve.note else 34))
        own.set_title(curve.note, loc="right", size=7, color=MUTED, y=1.03)
    keys = _mode_keys(view)
    if part == "mean":
        keys["curve's uncertainty"] = {"color": MUTED, "alpha": 0.2, "lw": 7}
    if spread:
        keys["mode's own spread"] = {"color": MUTED, "ls": ":"}
    legend(figure, keys)
    if not terms:
        figure.text(0.5, 0.4, "No column varies, so there are no curves.", ha="center", color=MUTED)
    return figure


def activation_figure(view: View, index: int, subgroups: Sequence[tuple[str, np.ndarray]]) -> Figure:
    """Each mode's mean along one term, as dark and thick as the mode is likely (Figures 4 and 5).

    A subgroup is a title, and the positions at which it holds the other terms.
    """
    curve, target = view.curve(index), plain(view.model.target.name, 24)
    figure, axes = panels(len(subgroups), f"{target} along {plain(curve.name, 24)}", (3.6, 3.1))
    means = []
    for own, (title, positions) in zip(axes, subgroups, strict=True):
        sums = view.values[0] + np.delete(view.parts(positions), index, axis=0).sum(axis=0) + curve.values
        chance = softmax(sums[..., 2], axis=1)
        _lines(own, curve, sums[..., 0], chance**0.7, 0.8 + 4 * chance)
        heading(own, plain(title, 38))
        means.append(sums[..., 0][chance >= 0.01])
    for own in axes:
        _frame(own, curve, np.concatenate(means))
    legend(figure, _mode_keys(view) | {"thicker is likelier": {"color": MUTED, "lw": 4}})
    return figure


def _mode_keys(view: View) -> dict[str, dict]:
    shares = view.model.readable()[1].shares
    keys = {f"Mode {mode} ({x:.0%})": {"color": colour(mode), "lw": 2} for mode, x in enumerate(shares)}
    return keys if len(keys) > 1 else {}


def _lines(
    axes: Axes,
    curve: Curve,
    y: np.ndarray,
    strength: np.ndarray,
    width: np.ndarray,
    band: np.ndarray | None = None,
    dotted: bool = False,
) -> None:
    """Every mode's line and dots. All arguments but the curve are (points, k)."""
    n, k = curve.joined, y.shape[1]
    step = np.diff(curve.x[-2:]).sum() or 1
    for mode in range(k):
        own, paint = y[:, mode], to_rgba_array(colour(mode), FAINT + (1 - FAINT) * strength[:, mode])
        # An opaque tint, since translucent segments would show their joints.
        tint = 1 - paint[:, 3:] * (1 - paint[:, :3])
        x, is_shown = (
            np.r_[curve.x[:n], curve.x[n:] + 0.55 * step * (mode - (k - 1) / 2) / k],
            strength[:, mode] > 0.5,
        )
        if n > 1 and dotted:
            axes.plot(x[:n], np.where(is_shown, own, np.nan)[:n], ":", color=colour(mode), lw=1)
        elif n > 1:
            points = np.column_stack([x, own])[:n]
            style = {"colors": (tint[: n - 1] + tint[1:n]) / 2, "linewidths": width[: n - 1, mode]}
            segments = np.stack([points[:-1], points[1:]], axis=1)
            layer = 2 + strength[:, mode].mean()
            axes.add_collection(LineCollection(list(segments), capstyle="round", zorder=layer, **style))
        if len(x) > (dots := n if n > 1 else 0):
            sizes, marker = 12 * width[dots:, mode], "_" if dotted else "o"
            axes.scatter(x[dots:], own[dots:], sizes, paint[dots:], marker=marker, zorder=3, lw=float(dotted))
        if band is not None and band.any():
            low, high = own - band[:, mode], own + band[:, mode]
            axes.fill_between(x[:n], low[:n], high[:n], is_shown[:n], color=colour(mode), alpha=0.13, lw=0)
            shown = is_shown & (np.arange(len(x)) >= n)
            axes.vlines(x[shown], low[shown], high[shown], colour(mode), lw=4, alpha=0.25)


def _frame(axes: Axes, curve: Curve, heights: np.ndarray) -> None:
    """Limits that fit these heights, the rows' histogram below them, and the term's own labels."""
    low, span = heights.min(), np.ptp(heights) or 1.0
    axes.set_ylim(low - 0.24 * span, low + 1.05 * span)
    edges = np.r_[curve.x, curve.bars[:, :2].ravel()]
    margin = 0.03 * np.ptp(edges) or 1
    axes.set_xlim(edges.min() - margin, edges.max() + margin)
    if len(curve.bars):
        rows = curve.bars[:, 2:].sum(axis=1)
        steps = np.column_stack([0.15 * rows / (rows.max() or 1), 0 * rows]).ravel()
        across = axes.get_xaxis_transform()
        axes.fill_between(curve.bars[:, :2].ravel(), steps, step="post", color=RULE, lw=0, transform=across)

    n = curve.joined
    ticks = [x for x in axes.get_xticks() if curve.x[0] <= x <= curve.x[n - 1]] if n else []
    if n and curve.is_date:
        ticks = list(np.linspace(curve.x[0], curve.x[n - 1], 4)[:3])
    if n and curve.labels:
        ticks = [x for x in ticks if curve.x[-1] - x > 0.2 * np.ptp(curve.x)]
    labels = [_tick_label(x, curve.is_date) for x in ticks] + [plain(text, 11) for text in curve.labels]
    tilt: dict = {"rotation": 35, "ha": "right", "rotation_mode": "anchor", "size": 7}
    is_crowded = not n and len(labels) * max(map(len, labels)) > 40
    axes.set_xticks([*ticks, *curve.x[n:]], labels, **(tilt if is_crowded else {}))


def _tick_label(x: float, is_date: bool) -> str:
    """Written out, millions would run into each other."""
    for unit, letter in ((1e9, "B"), (1e6, "M")):
        if unit <= abs(x) < 1000 * unit and not is_date and not x % (unit / 100):
            return f"{x / unit:g}{letter}"
    return number_label(x, is_date)
