"""Which columns become features. Nothing here sees the target, since it runs before folds are split."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mnam.columns.cells import Cells
from mnam.columns.column import Kind, Typed, refuse_doubt, refuse_infinity
from mnam.columns.kinds import type_column
from mnam.columns.labels import is_boolean
from mnam.columns.schema import Schema
from mnam.columns.spelling import Spelling
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.limits import MAX_LABELS, check_shape
from mnam.io.names import Header, counted, words

_ID = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|pid|mrn|index|idx|unnamed 0|row ?(names?|id|no|number)?|no|nr|"
    r"(patient|subject|participant|person|respondent|customer|client|user|student|employee|household|account"
    r"|case|record|serial) ?(id|no|nr|num|number|code|key)?"
)
_MEASURE = re.compile(
    r"x ?\d*|t|(.* )?(year|yr|month|week|day|hour|minute|second|time|age|period|step)s?( .*)?"
)
_CODE = re.compile(r"[A-Za-z]{1,10}[-_ ]?\d{3,}|[\da-fA-F-]{32,36}")
_MANY_CODES = 20
_MIN_GROUPS = 5
_ROW_COUNTER = "left out: a row counter"


@dataclass(frozen=True)
class Features:
    """The typed features, and for every candidate column a few words on how it was taken."""

    schema: Schema
    frame: pd.DataFrame
    notes: tuple[str, ...]
    taken: dict[str, str]
    repeated_id: pd.Series | None = None


def choose_features(
    header: Header,
    settings: DataSettings,
    spelling: Spelling,
    roles: dict[str, str],
    rows: np.ndarray | None = None,
) -> Features:
    """Type every column that has none of the `roles`, on `rows`, and leave out those that cannot help."""
    check_shape(*header.frame.shape)
    header.refuse_repeats()
    chosen, dropped, categorical, numeric = (
        {header.resolve(name, f"data.{option}") for name in getattr(settings, option)}
        for option in ("features", "drop", "categorical", "numeric")
    )
    if both := categorical & numeric:
        raise InputError(f"Column '{min(both)}' is in both data.categorical and data.numeric. Choose one.")
    time = {header.resolve(settings.time, "data.time")} if settings.time else set()
    asked_for = chosen | categorical | numeric | time

    taken = {
        name: "left out: not in data.features"
        for name in header.names
        if chosen and name not in chosen | time
    }
    taken |= dict.fromkeys(dropped, "left out: in data.drop") | roles
    typed: dict[str, Typed] = {}
    notes: list[str] = []
    originals: dict[bytes, str] = {}
    # Of two identical columns, the one that the user named is the one to keep.
    for name in sorted(header.names, key=lambda name: (name not in time, name not in asked_for)):
        if name in taken:
            continue
        cells = Cells(header[name] if rows is None else header[name].iloc[rows], settings.missing)
        kind: Kind | None = "category" if name in categorical else "number" if name in numeric else None
        if cells.is_binary:
            taken[name] = "left out: binary data"
            continue
        column = type_column(cells, spelling, kind, declared=kind is not None)
        is_unnamed = name == header.frame.attrs.get("row_names")
        reason = _uninformative(column) or (None if name in asked_for else _row_label(column, is_unnamed))
        if (
            not reason
            and column.column.kind == "number"
            and name not in numeric | time
            and _is_repeated_id(column)
        ):
            column = type_column(cells, spelling, "category")
        original = name if reason else originals.setdefault(_fingerprint(column), name)
        if original != name and name not in asked_for:
            reason = f"left out: the same as '{original}'"
        typed[name], taken[name] = column, reason or _describe(column)

    kept = [name for name in header.names if name in typed and not taken[name].startswith("left out")]
    if not kept and (grids := [name for name in typed if taken[name] == _ROW_COUNTER]):
        kept = grids[:1]
        taken[kept[0]] = _describe(typed[kept[0]])
    for name in kept:
        _check(typed[name], rows)
        notes += typed[name].notes
    repeated = [name for name in typed if name not in time and _is_repeated_id(typed[name])]
    ids = [pd.Series(typed[name].values, name=name) for name in repeated if name not in categorical | numeric]
    most = max((own for own in ids if has_many_ids(own)), key=pd.Series.nunique, default=None)
    if not settings.group:
        notes += [group_hint(name) for name in repeated if most is None]
    index = pd.RangeIndex(len(header.frame) if rows is None else len(rows))
    frame = pd.DataFrame({name: typed[name].values for name in kept}, index=index, copy=False)
    return Features(Schema(tuple(typed[name].column for name in kept)), frame, tuple(notes), taken, most)


def has_many_ids(ids: pd.Series) -> bool:
    """Whether later rows are likely to bring new ones. A few ids, as of shops, are all known."""
    return _MANY_CODES <= ids.nunique() < ids.count()


def group_hint(name: str) -> str:
    return (
        f"Column '{name}' looks like a repeated id. If scores should hold for new ones, "
        f"set data.group='{name}' so that each one's rows stay in one fold."
    )


def _check(typed: Typed, rows: np.ndarray | None) -> None:
    refuse_infinity(typed, rows)
    refuse_doubt(typed)
    if len(typed.column.labels) > MAX_LABELS:
        raise InputError(
            f"Column '{typed.column.name}' has {len(typed.column.labels):,} labels; "
            f"the limit is {MAX_LABELS:,}. Group them, or add the column to data.drop."
        )


def _codes(typed: Typed) -> np.ndarray:
    return typed.values.codes if typed.column.kind == "category" else typed.values


def _uninformative(typed: Typed) -> str | None:
    """A single value with gaps is still informative: it says whether the cell was filled."""
    if not typed.n_filled:
        return f"left out: no {typed.column.kind} in it" if typed.n_stray else "left out: empty"
    values = _codes(typed)
    return "left out: constant" if (values == values[0]).all() else None


def _row_label(typed: Typed, is_unnamed: bool) -> str | None:
    """Why the column only tells rows apart, if it does. No test depends on the size of the values."""
    name = words(typed.column.name)
    if typed.column.kind == "category":
        unique = (np.bincount(typed.values.codes + 1)[1:] == 1).sum()
        is_text = 2 * unique > typed.n_filled and unique >= _MIN_GROUPS
        return "left out: ids or free text" if is_text else None
    if typed.column.kind != "number":
        return None
    if is_unnamed and (typed.values % 1 == 0).all() and len(pd.unique(typed.values)) > 0.9 * typed.n_filled:
        return "left out: row names"
    if _is_id(typed) and len(pd.unique(typed.values)) > 0.9 * typed.n_filled:
        return "left out: a row id"
    if typed.values[-1] > typed.values[0] and not _MEASURE.fullmatch(name) and not name.isdigit():
        with np.errstate(invalid="ignore"):
            steps = np.diff(typed.values)
        if (steps >= 1).all() and (steps == 1).mean() > 0.7:
            return _ROW_COUNTER
    return None


def _is_id(typed: Typed) -> bool:
    if not _ID.fullmatch(words(typed.column.name)):
        return len(typed.column.labels) >= _MANY_CODES and all(map(_CODE.fullmatch, typed.column.labels))
    if typed.column.kind == "number":
        return bool((typed.values[np.isfinite(typed.values)] % 1 == 0).all())
    return typed.column.kind == "category"


def _is_repeated_id(typed: Typed) -> bool:
    # Without the word "id", names like index and no are as often measurements (nitric oxide) as ids.
    is_vague = words(typed.column.name) in ("index", "no", "row")
    return _is_id(typed) and not is_vague and _MIN_GROUPS <= len(pd.unique(_codes(typed))) < typed.n_filled


def _fingerprint(typed: Typed) -> bytes:
    digest = hashlib.sha1(repr((typed.column.kind, typed.column.labels)).encode(), usedforsecurity=False)
    digest.update(np.ascontiguousarray(_codes(typed)).view(np.uint8).data)
    return digest.digest()


def _describe(typed: Typed) -> str:
    column = typed.column
    parts = [{"hours": "number (hours)"}.get(column.kind, column.kind)]
    if column.kind == "category":
        parts = (
            ["boolean"] if is_boolean(column.labels) else ["category", counted(len(column.labels), "label")]
        )
    if column.decimal == ",":
        parts.append("decimal comma")
    if column.date_order:
        parts.append({"d": "day first", "m": "month first", "y": "year first"}[column.date_order[0]])
    if gaps := len(typed.values) - typed.n_filled:
        parts.append(f"{gaps:,} missing")
    return ", ".join(parts)
