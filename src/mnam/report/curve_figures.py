"""Figures of a model's curves, and of which curves a subgroup lights up."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mnam.explain.curves import PARTS
from mnam.explain.modes import number_label
from mnam.report.canvas import INK, MUTED, RULE, heading, legend, panels, plain
from mnam.report.scales import SCALES, Amounts, tick_label
from mnam.report.view import Curve, View, colour

MOST_PANELS = 12
FAINT = 0.1


def overview_figure(view: View) -> Figure:
    """The mean curves that matter most. With a large pile, its chance is beside each of them."""
    if not (view.pile and view.pile.is_large and view.names):
        return curves_figure(view)
    target, terms = plain(view.model.target.name, 24), view.ranking[:MOST_PANELS]
    value = number_label(view.pile.value)
    title = f"{target}: the chance that it is {view.pile.event}, and its size when not {value}"
    figure, axes = panels(2 * len(terms), _titled(view, title), across=min(2 * len(terms), 4))
    _chance_panels(view, axes[::2], terms, ": chance")
    keys = _curve_panels(view, axes[1::2], terms, "mean", False, view.shows_level, ": size")
    legend(figure, {"chance, for a typical row": {"color": INK, "lw": 2}} | keys)
    return figure


def curves_figure(
    view: View,
    terms: Sequence[int] | None = None,
    part: str = "mean",
    spread: bool = False,
    level: bool | None = None,
) -> Figure:
    """A panel for each term, by default the most important. `part` is one of `PARTS`, or "chance".

    `spread` adds each mode's own deviation, and `level` its base level.
    """
    terms = view.ranking[:MOST_PANELS] if terms is None else terms
    level = part == "mean" and (view.shows_level if level is None else level)
    titles = {
        "mean": "{} along each term" if level else view.scale.title,
        "variance": f"Variance added to {view.wording.variance_of}",
        "logit": "Effect on the log-odds of each mode of {}",
        "chance": f"The chance that {{}} is {view.pile and view.pile.event} in a typical row",
    }
    title = titles[part].format(plain(view.model.target.name, 30))
    figure, axes = panels(len(terms), _titled(view, title, has_amounts=level or part == "chance"))
    if part == "chance":
        _chance_panels(view, axes, terms)
    else:
        spread = spread and part == "mean" and view.spread_shift is not None
        legend(figure, _curve_panels(view, axes, terms, part, spread, level))
    if not terms:
        figure.text(0.5, 0.4, "No column varies, so there are no curves.", ha="center", color=MUTED)
    return figure


def activation_figure(view: View, index: int, subgroups: Sequence[tuple[str, np.ndarray]]) -> Figure:
    """Each mode's mean along one term, as dark and thick as the mode is likely (Figures 4 and 5).

    A subgroup is a title, and the positions at which it holds the other terms.
    """
    curve, target = view.curve(index), plain(view.model.target.name, 24)
    title = _titled(view, f"{target} along {plain(curve.name, 24)}")
    figure, axes = panels(len(subgroups), title, (3.6, 3.1))
    found = [view.along(index, curve, positions) for _, positions in subgroups]
    # Beside a large pile, every curve would be faint.
    boldest = max(own.weights[:, view.curved].sum(axis=1).max() for own in found) or 1
    means = []
    for own, (title, _), modes in zip(axes, subgroups, found, strict=True):
        chance = (modes.weights / boldest).clip(max=1)
        _lines(own, curve, view.curved, modes.means, chance**0.7, 0.8 + 4 * chance)
        heading(own, plain(title, 38))
        means.append(modes.means[:, view.curved][chance[:, view.curved] >= 0.01])
        piles = (
            f"{view.mode_name(mode)}: {weights.min():.0%} to {weights.max():.0%} likely"
            for mode, weights in enumerate(modes.weights.T)
            if mode not in view.curved
        )
        own.set_xlabel("\n".join(piles))
    for own in axes:
        _frame(own, curve, view.model.target.family.link_function.of(np.concatenate(means)), view.scale)
    legend(figure, _mode_keys(view, view.curved) | {"thicker is likelier": {"color": MUTED, "lw": 4}})
    return figure


def _titled(view: View, title: str, has_amounts: bool = True) -> str:
    per = plain(view.per_exposure()) if has_amounts else ""
    return title + (per and f", {per}") + (": one member, not the ensemble" if view.is_member else "")


def _curve_panels(
    view: View, axes: list[Axes], terms: Sequence[int], part: str, spread: bool, level: bool, suffix: str = ""
) -> dict[str, dict]:
    """Draw one of `PARTS` for each term, and give the legend's entries."""
    scale = view.scale if part == "mean" else SCALES["identity"]
    modes = list(range(view.model.n_modes)) if part == "logit" else view.curved
    for own, index in zip(axes, terms, strict=True):
        curve = view.curve(index)
        y, band = curve.values[..., PARTS.index(part)], 2 * curve.se * (part == "mean")
        y = y + level * view.values[0, :, 0]
        bands = scale.shown([y - band, y + band]) if band.any() else None
        _lines(own, curve, modes, scale.shown(y), curve.presence, np.full_like(y, 1.7), bands)
        middle = y - (view.spread_shift or 0) * curve.std**2
        dotted = [middle - curve.std, middle + curve.std] if spread else []
        for line in dotted:
            _lines(own, curve, modes, scale.shown(line), curve.presence, np.ones_like(y), dotted=True)
        heights, presence = np.stack([y - band / 2, y + band / 2, *dotted]), curve.presence[:, modes]
        _frame(own, curve, heights[..., modes][:, presence >= presence.max() / 2], scale, not level)
        if not level:
            own.axhline(float(scale.shown(0)), color=MUTED if scale.multiplies else RULE, lw=0.8, zorder=0)
        _name(own, curve, suffix)
    keys = _mode_keys(view, modes)
    if part == "mean":
        keys["curve's uncertainty"] = {"color": MUTED, "alpha": 0.2, "lw": 7}
    if spread:
        keys["mode's own spread"] = {"color": MUTED, "ls": ":"}
    return keys


def _chance_panels(view: View, axes: list[Axes], terms: Sequence[int], suffix: str = "") -> None:
    """All on one scale, so that it is plain which terms move the chance."""
    curves = [view.curve(index) for index in terms]
    chances = [view.pile_chances(index, curve) for index, curve in zip(terms, curves, strict=True)]
    for own, curve, y in zip(axes, curves, chances, strict=True):
        n, top = curve.joined, max(map(np.max, chances))
        own.plot(curve.x[:n], y[:n], color=INK, lw=1.7)
        own.plot(curve.x[n * (n > 1) :], y[n * (n > 1) :], "o", color=INK, ms=4.5)
        _frame(own, curve, np.array([0, top]), SCALES["identity"])
        own.set_yticks([tick for tick in own.get_yticks() if 0 <= tick <= min(1.05 * top, 1)])
        own.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.05 else None))
        _name(own, curve, suffix)


def _name(axes: Axes, curve: Curve, suffix: str) -> None:
    heading(axes, plain(curve.name, (22 if curve.note else 34) - len(suffix)) + suffix)
    axes.set_title(curve.note, loc="right", size=7, color=MUTED, y=1.03)


def _mode_keys(view: View, modes: list[int]) -> dict[str, dict]:
    shares = view.model.readable()[1].shares
    keys = {f"{view.mode_name(i)} ({shares[i]:.0%})": {"color": colour(i), "lw": 2} for i in modes}
    return keys if len(shares) > 1 else {}


def _lines(
    axes: Axes,
    curve: Curve,
    modes: list[int],
    y: np.ndarray,
    strength: np.ndarray,
    width: np.ndarray,
    band: np.ndarray | None = None,
    dotted: bool = False,
) -> None:
    """These modes' lines and dots. The arrays are (points, k), and `band` has two: its low and high ends."""
    n, k = curve.joined, len(modes)
    step = np.diff(curve.x[-2:]).sum() or 1
    for place, mode in enumerate(modes):
        own, paint = y[:, mode], to_rgba_array(colour(mode), FAINT + (1 - FAINT) * strength[:, mode])
        # An opaque tint, since translucent segments would show their joints.
        tint = 1 - paint[:, 3:] * (1 - paint[:, :3])
        x, is_shown = (
            np.r_[curve.x[:n], curve.x[n:] + 0.55 * step * (place - (k - 1) / 2) / k],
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
        if band is not None:
            low, high = band[..., mode]
            axes.fill_between(x[:n], low[:n], high[:n], is_shown[:n], color=colour(mode), alpha=0.13, lw=0)
            shown = is_shown & (np.arange(len(x)) >= n)
            axes.vlines(x[shown], low[shown], high[shown], colour(mode), lw=4, alpha=0.25)


def _frame(axes: Axes, curve: Curve, heights: np.ndarray, scale: Amounts, is_effect: bool = False) -> None:
    """Limits that fit these heights on the link's scale, the rows' histogram, and the term's labels."""
    low, span = heights.min(), np.ptp(heights) or 1.0
    scale.fit_axis(axes, "y", (low - 0.24 * span, low + 1.05 * span), is_effect)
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
    labels = [tick_label(x, curve.is_date) for x in ticks] + [plain(text, 11) for text in curve.labels]
    tilt: dict = {"rotation": 35, "ha": "right", "rotation_mode": "anchor", "size": 7}
    is_crowded = not n and len(labels) * max(map(len, labels)) > 40
    axes.set_xticks([*ticks, *curve.x[n:]], labels, **(tilt if is_crowded else {}))
