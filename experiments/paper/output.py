"""Writing results: a table as Markdown and CSV, and a figure as PNG."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from experiments.paper.runner import DATASETS, PUBLISHED, SETTINGS, Runner, Source, read
from experiments.saving import markdown, save_figure

Row = list[str]
Measure = Callable[[Source, str], Iterable[Row]]
"""From a source and a kind of settings to its rows: a label, the cells, and what was run."""
NOT_RUN = "-"


def score(folder: Path, metric: str, predictor: str = "ensemble") -> str:
    """A metric's mean over the folds of a run."""
    scores = (read(folder / "metrics.json") or {}).get(predictor)
    return number(scores[metric]["mean"]) if scores else NOT_RUN


def number(value: float) -> str:
    return f"{value:#.3g}" if abs(value) < 99.95 else f"{value:.0f}"


def changes(folders: Iterable[Path]) -> str:
    """How these runs departed from the full settings."""
    found = {folder.name: read(folder / "changes.json") or [] for folder in folders if folder.exists()}
    by_change: dict[str, list[str]] = {}
    for job, words in found.items():
        by_change.setdefault(" ".join(words), []).append(job)
    if list(by_change) == [""]:
        return "in full"
    named = len(by_change) > 1
    return "; ".join(
        f"{', '.join(jobs)}: " * named + f"`{words}`" for words, jobs in by_change.items() if words
    )


def compare(runner: Runner, name: str, intro: str, columns: Sequence[str], measure: Measure) -> None:
    """The published row and ours for each data set. Stand-ins follow in a table of their own."""

    def measured(source: Source, settings: str) -> list[Row]:
        rows = [row for row in measure(source, settings) if set(row[1:-1]) != {NOT_RUN}]
        return [[source.title, *row] for row in rows]

    real, stand_ins = [], []
    for source in map(Source, DATASETS):
        values = PUBLISHED[name][source.dataset]
        real.append(
            [source.title, "published", *map(str, values.values() if name == "table5" else values), ""]
        )
        instead = [row for own in SETTINGS for row in measured(Source(source.dataset, is_stand_in=True), own)]
        why = "data absent" if instead or source.dataset in runner.absent else "not run"
        for settings, label in SETTINGS.items():
            real += measured(source, settings) or [[source.title, label, *[NOT_RUN] * len(columns), why]]
        stand_ins += instead
    apart = "Stand-ins are other data in the same layout. Their scores cannot be compared with the paper's."
    write_table(runner, name, ["Data set", "Source", *columns, "Run"], {intro: real, apart: stand_ins})


def write_table(runner: Runner, name: str, header: Row, sections: dict[str, list[Row]]) -> None:
    """`sections` maps each paragraph to the rows that follow it."""
    lines = [f"# {name.replace('table', 'table ').capitalize()}"]
    for text, rows in sections.items():
        if rows:
            lines += ["", text, "", markdown(header, rows)]
    path = _path(runner, f"{name}.md")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    table = pd.DataFrame([row for rows in sections.values() for row in rows], columns=header)
    table.to_csv(path.with_suffix(".csv"), index=False)


def write_figure(runner: Runner, name: str, figure: Figure) -> None:
    save_figure(figure, _path(runner, f"{name}.png"))


def _path(runner: Runner, name: str) -> Path:
    runner.results.mkdir(parents=True, exist_ok=True)
    print(f"Writing {runner.results / name}")
    return runner.results / name
