"""`mnam table`: folders of runs as one table."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from mnam.config.arguments import options_and_words
from mnam.config.plain import from_plain
from mnam.config.settings import Metric
from mnam.errors import InputError

if TYPE_CHECKING:
    from mnam.runs.comparison_formats import Comparison

FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv"}
_TABLE = re.compile(
    r'data,run,predictor,seeds,n,seen_by_search,state(,\w+)+\n(".*\n)+'
    r"|\| data \| run \| predictor \| n \|.*\n(\|.*\n)+\nMean ± .*\n"
    r"(\n(Bold is |† Optimistic|p: two-sided|.+: (failed|unfinished|missing|no scores)).*\n)*"
    r"|\\begin\{tabular\}\{l+\}\n\\toprule\ndata & run & predictor & n .*\n\\midrule\n(.*\\\\\n)+"
    r"\\bottomrule\n\\end\{tabular\}\n(% .*\n)+"
)
"""The whole of a file that this verb wrote, in any of its formats."""
LARGEST_TABLE = 2**24


@dataclass(frozen=True)
class TableOptions:
    format: Literal["terminal", "markdown", "latex", "csv"] | None = None
    metrics: Annotated[tuple[Metric, ...], BeforeValidator(lambda text: text.strip("[]").split(","))] = ()
    against: str | None = None
    predictor: Literal["glassbox", "ensemble"] | None = None
    fold: Annotated[int, Field(ge=0)] | None = None
    out: str | None = None


def run(arguments: list[str]) -> None:
    given, folders = options_and_words(arguments)
    options = from_plain(TableOptions, given)
    if not folders:
        raise InputError("Say which runs to compare: mnam table DIR")
    out = Path(options.out).expanduser() if options.out else None
    kind = options.format or (FORMATS.get(out.suffix) if out else "terminal")
    if out and kind not in FORMATS.values():
        raise InputError(
            f"out='{out}' needs format=markdown, latex or csv, or a name that ends in one of those."
        )
    if out:
        _require_replaceable(out)
    comparison = _compare([Path(folder).expanduser() for folder in folders], options)
    if kind == "terminal":
        comparison.show()
        return
    text = _csv(comparison) if kind == "csv" else getattr(comparison, str(kind))()
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    else:
        print(text, end="")


def _require_replaceable(out: Path) -> None:
    """Only an empty file or an earlier table, with nothing added to it, may be replaced."""
    size = out.stat().st_size if out.is_file() else 0
    if size and (size > LARGEST_TABLE or not _TABLE.fullmatch(out.read_text("utf-8", "replace"))):
        raise InputError(
            f"out='{out}' holds something other than a table from mnam. Move it, or choose another out."
        )


def _compare(folders: list[Path], options: TableOptions) -> "Comparison":
    from mnam.runs.comparison import read_rows, reference_rows
    from mnam.runs.comparison_formats import USUAL_METRICS, Comparison

    rows = read_rows(folders, options.predictor, options.fold)
    if options.fold and not any(len(row.scores("crps")) for row in rows):
        raise InputError(f"No finished run has a fold {options.fold}. Folds count from 0.")
    references = reference_rows(rows, options.against) if options.against else {}
    return Comparison(rows, list(dict.fromkeys(options.metrics or USUAL_METRICS)), references)


def _csv(comparison: "Comparison") -> str:
    from mnam.io.writing import write_csv

    with tempfile.TemporaryDirectory() as folder:
        write_csv(comparison.numbers, path := Path(folder, "table.csv"))
        return path.read_text(encoding="utf-8")
