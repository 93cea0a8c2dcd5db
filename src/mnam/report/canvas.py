"""Matplotlib figures in one style, without pyplot or its global state."""

import io
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

INK, MUTED, RULE = "#1d2733", "#5d6875", "#d9dee4"
DPI = 110


class Picture(Figure):
    """A figure that a notebook shows even though pyplot never saw it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def plain(text: object, most: int = 60) -> str:
    """A user's text on one line, shortened, and with no `$` to start a formula."""
    line = " ".join(str(text).split())
    return (line if len(line) <= most else line[: most - 1] + "…").replace("$", r"\$")


def panels(
    count: int,
    title: str,
    size: tuple[float, float] = (3.3, 2.6),
    left: float = 0.85,
    bottom: float = 0.6,
    across: int = 0,
) -> tuple[Figure, list[Axes]]:
    """Up to four panels across. Margins are in inches, since a layout engine doubles the time to draw."""
    across = across or max(min(count, 3 if count in (5, 6, 9) else 4), 1)
    down = max(-(-count // across), 1)
    width, height = max(across * size[0] + left - 0.45, 6.6), down * size[1] + bottom + 0.35
    figure = Picture((width, height), DPI, facecolor="white")
    figure.text(0.15 / width, 1 - 0.3 / height, title, size=12, weight="bold", color=INK)
    cell, axes = (width - left + 0.45) / across, []
    for row, column in (divmod(index, across) for index in range(count)):
        x, y = left + column * cell, bottom + (down - 1 - row) * size[1]
        own = figure.add_axes((x / width, y / height, (cell - 0.7) / width, (size[1] - 0.85) / height))
        own.spines[["top", "right"]].set_visible(False)
        own.spines[["left", "bottom"]].set_color(RULE)
        own.tick_params(labelsize=8, color=RULE, labelcolor=MUTED, length=3)
        for axis in (own.xaxis, own.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.label.set(size=9, color=MUTED)
            axis.get_offset_text().set(size=8, color=MUTED)
        axes.append(own)
    return figure, axes


def heading(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", size=10, color=INK, y=1.03)


def bars(
    axes: Axes, names: Iterable[str], lengths: ArrayLike, paint: str | list[str], start: float = 0
) -> None:
    labels, sizes = [plain(name, 26) for name in names], np.array(lengths, dtype=float)
    axes.barh(range(len(sizes)), sizes, 0.65, start, color=paint, alpha=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(sizes) - 0.4, -0.6)


def legend(figure: Figure, entries: dict[str, dict]) -> None:
    """A line under the title, with the style of a `Line2D` for each label."""
    width, height = figure.get_size_inches()
    figure.legend(
        [Line2D([], [], **style) for style in entries.values()],
        list(entries),
        loc="upper left",
        bbox_to_anchor=(0.08 / width, 1 - 0.36 / height),
        ncols=max(int(width / 1.5), 1),
        frameon=False,
        fontsize=8.5,
        labelcolor=MUTED,
        handlelength=1.5,
        columnspacing=1.2,
    )
