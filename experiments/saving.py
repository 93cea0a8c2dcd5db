"""Small result files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def save_table(table: pd.DataFrame, path: Path) -> None:
    """As Markdown with three significant digits, and on the terminal."""
    cells = table.map(_cell)
    text = markdown(list(table.columns), cells.to_numpy().tolist())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8")
    print(text, end="\n\n", flush=True)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:#.3g}".rstrip(".")
    return str(value)


def save_figure(figure: Figure, path: Path) -> None:
    """As PNG with a palette, which makes the file a third of the size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    small.save(path, optimize=True)
