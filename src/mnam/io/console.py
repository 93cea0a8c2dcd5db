"""What the verbs print. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

MOST_COLUMNS = 60


def say(text: str) -> None:
    """A character that the output's encoding lacks is escaped, rather than ending the run."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def number(value: float, digits: int) -> str:
    """To this many significant digits, with 16,720 in place of 1.672e+04."""
    text = f"{value:.{digits}g}"
    return f"{float(text):,.0f}" if "e+" in text and abs(value) < 1e12 else text


def show_table(header: Sequence[str], lines: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for line in lines:
        table.add_row(*map(str, line))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    with console.capture() as captured:
        console.print(table)
    say(captured.get())


def show_columns(columns: Sequence[tuple[str, str]], notes: Iterable[str]) -> None:
    """How each column was taken. In a very wide table, plain numbers are only counted."""
    if len(columns) > MOST_COLUMNS:
        unusual = [line for line in columns if line[1] != "number"]
        columns = [*unusual, (f"{len(columns) - len(unusual):,} others", "number")]
    show_table(["column", "taken as"], columns)
    for note in notes:
        say(note)


def show_metrics(metrics: dict[str, Any]) -> None:
    def cell(metric: dict[str, Any] | None) -> str:
        if metric is None:
            return "-"
        spread = f" ± {number(metric['std'], 2)}" if len(metric["folds"]) > 1 else ""
        return number(metric["mean"], 4) + spread

    scored = [name for name in ("glassbox", "ensemble") if metrics[name]]
    names = [name for name in metrics["ensemble"] if name != "deviance" or metrics["ensemble"][name]]
    show_table(
        ["held out", *scored],
        ([name, *(cell(metrics[p][name]) for p in scored)] for name in names),
    )
    for note in metrics["notes"]:
        say(note)


@contextmanager
def progress_bar(title: str) -> Iterator[Any]:
    """A `Progress` callback that draws a bar on a terminal. Elsewhere it shows nothing."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=1.001)
        yield lambda stage, done: bar.update(
            task, description=f"{title}: {stage}", completed=done, refresh=True
        )
