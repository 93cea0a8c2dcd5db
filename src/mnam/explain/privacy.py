"""What may be named in a page or an upload, which people see who may not see the rows."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mnam.columns.prepare import Prepared
from mnam.fitted.model import Fitted
from mnam.terms.axes import Axis
from mnam.terms.term import Term

FEWEST_NAMED = 5
"""A label with fewer rows than this says little, and may be somebody's name."""
RARE = "(a rare level)"
_QUOTED = re.compile(r"""(?<!\w)['"].*['"]""", re.DOTALL)


def is_named(term: Term, dimension: int = 0) -> np.ndarray:
    """Which levels of one of a term's axes may be named. Months and weekdays are nobody's labels."""
    axis = term.axes[dimension]
    counts = np.moveaxis(np.reshape(term.counts, term.shape), dimension, 0).reshape(axis.size, -1).sum(axis=1)
    return (counts[: len(axis.levels)] >= FEWEST_NAMED) | (axis.part != "value")


def discreet(notes: Iterable[str], model: Fitted | None, table: Prepared | None = None) -> list[str]:
    """Notes less the cells that they quote. Only the names of columns and of common labels stay in quotes."""
    known = {name for name, _ in table.columns} if table else set()
    if model:
        known |= {model.target.name, *model.inputs, *model.table_columns}
        known |= {term.name for term in model.encoder.terms}
        known = known.union(*_named_labels(model).values())

    def cut(note: str) -> str:
        blanked = note
        for name in known:
            blanked = blanked.replace(f"'{name}'", " " * (len(name) + 2))
        # From the first unknown quote to the last, since a cell can hold quotes itself.
        found = _QUOTED.search(blanked)
        return f"{note[: found.start()]}…{note[found.end() :]}" if found else note

    return list(map(cut, notes))


def without_rare_labels(model: Fitted) -> Fitted:
    """The model with numbers in place of its rare labels, which it therefore takes for unseen ones."""

    def masked(term: Term, dimension: int, axis: Axis) -> Axis:
        named, numbers = is_named(term, dimension), np.cumsum(~is_named(term, dimension))
        levels = (x if named[i] else f"(rare level {numbers[i]})" for i, x in enumerate(axis.levels))
        return replace(axis, levels=tuple(levels))

    terms = tuple(
        replace(term, axes=tuple(masked(term, *numbered) for numbered in enumerate(term.axes)))
        for term in model.encoder.terms
    )
    schema, labels = model.schema, _named_labels(model)
    if schema:
        # Besides the declared codes, a column's `missing` has the stray words that its cells held.
        columns = (
            replace(
                column,
                labels=tuple(x for x in column.labels if x in labels.get(column.name, ())),
                missing=tuple(x for x in column.missing if x in model.reading.missing),
            )
            for column in schema.columns
        )
        schema = replace(schema, columns=tuple(columns))
    encoder, notes = replace(model.encoder, terms=terms), tuple(discreet(model.notes, model))
    return replace(model, encoder=encoder, schema=schema, notes=notes)


def _named_labels(model: Fitted) -> dict[str, set[str]]:
    labels: dict[str, set[str]] = {}
    for term in model.encoder.terms:
        for dimension, axis in enumerate(term.axes):
            named = np.flatnonzero(is_named(term, dimension))
            labels.setdefault(axis.column, set()).update(axis.levels[level] for level in named)
    return labels
