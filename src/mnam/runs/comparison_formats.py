"""A comparison as cells of text, as Markdown, as LaTeX and as numbers."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mnam.io.console import say, show_table
from mnam.runs.comparison import Row, best_rows, paired_test

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "†": r"$\dagger$", "[": "{[}"},
}


USUAL_METRICS = ("mae", "rmse", "nll", "crps", "coverage90")


@dataclass(frozen=True)
class Comparison:
    """`references` has the row that the others on its table are tested against."""

    rows: list[Row]
    metrics: list[str]
    references: dict[str, Row]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """One line per row, with each metric's mean, deviation, mark and test in columns."""
        lines: list[dict[str, Any]] = [
            {"data": row.data, "run": row.label, "predictor": row.predictor if row.runs else ""}
            | {"seeds": len(row.runs), "n": len(row.scores("crps")), "seen_by_search": row.is_optimistic}
            | {"state": _state(row)}
            for row in self.rows
        ]
        for metric in self.metrics:
            best = best_rows(self.rows, metric)
            for row, line in zip(self.rows, lines, strict=True):
                scores = pd.Series(row.scores(metric), dtype=float)
                line |= {metric: scores.mean(), f"{metric}_std": scores.std()}
                line[f"{metric}_best"] = any(row is other for other in best)
                if self.references:
                    test = paired_test(row, self.references[row.data], metric) if row.runs else None
                    line[f"{metric}_difference"], line[f"{metric}_p"] = test or (np.nan, np.nan)
        return pd.DataFrame(lines)

    def cells(self, mark: str, escape: Any = str) -> list[list[str]]:
        """The header and the rows. `mark` is a format for the best cells."""
        numbers = self.numbers
        texts = [
            "data",
            "run",
            "predictor",
            "n",
            *(["state"] if (numbers["state"] != "finished").any() else []),
        ]
        lines = [[escape(name) for name in (*texts, *self.metrics)]]
        for line in numbers.to_dict("records"):
            line["run"] += " †" * line["seen_by_search"]
            scores = (
                (mark if line[f"{metric}_best"] else "{}").format(escape(_score(line, metric)))
                for metric in self.metrics
            )
            lines.append([*(escape(str(line[name])) for name in texts), *scores])
        return lines

    def notes(self, best: str) -> list[str]:
        fold = self.rows[0].fold
        over = "folds and seeds" if fold is None else f"seeds, on fold {fold} only"
        notes = [
            f"Mean ± sample standard deviation of n held-out scores, over {over}. It is not a standard error."
        ]
        if self.numbers[[f"{metric}_best" for metric in self.metrics]].any(axis=None):
            notes.append(f"{best} is the best on its table.")
        if self.numbers["seen_by_search"].any():
            notes.append("† Optimistic: its search saw some of these rows. Compare it with fold=0.")
        if labels := dict.fromkeys(row.label for row in self.references.values()):
            notes.append(
                f"p: two-sided paired t-test against {'; '.join(labels)}, with Nadeau and Bengio's "
                "correction for cross-validation, and none for multiple comparisons."
            )
        return notes + [f"{entry.path}: {entry.problem}" for row in self.rows for entry in row.problems]

    def show(self) -> None:
        header, *lines = self.cells("{} *")
        show_table(header, lines)
        for note in self.notes("*"):
            say(note)

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\|*<`\[])", r"\\\1", " ".join(text.split()))

        header, *rows = self.cells("**{}**", escape)
        table = "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows))
        return "\n\n".join([table, *map(escape, self.notes("Bold"))]) + "\n"

    def latex(self) -> str:
        header, *rows = (
            " & ".join(line) + r" \\"
            for line in self.cells(r"\textbf{{{}}}", lambda text: text.translate(str.maketrans(_LATEX)))
        )
        columns = "l" * (header.count(" & ") + 1)
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        notes = (f"% {' '.join(note.split())}" for note in self.notes("Bold"))
        return "\n".join([*lines, r"\end{tabular}", *notes]) + "\n"


def _score(line: dict[Any, Any], metric: str) -> str:
    if np.isnan(mean := line[metric]):
        return "-"
    deviation, p_value = line[f"{metric}_std"], line.get(f"{metric}_p", np.nan)
    text = f"{mean:.4g}" if np.isnan(deviation) else f"{mean:.4g} ± {deviation:.2g}"
    return text if np.isnan(p_value) else f"{text} (p={p_value:.2g})"


def _state(row: Row) -> str:
    counts = Counter(str(entry.problem).partition(":")[0] for entry in row.problems)
    return ", ".join(f"{count} {problem}" for problem, count in counts.items()) or "finished"
