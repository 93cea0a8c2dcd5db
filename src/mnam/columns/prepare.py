"""From a user's table to a `Dataset`, with an account of what was done to it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mnam.columns.cells import Cells
from mnam.columns.column import Typed, refuse_doubt, refuse_infinity
from mnam.columns.dataset import Dataset
from mnam.columns.features import Features, choose_features, group_hint, has_many_ids
from mnam.columns.kinds import type_column
from mnam.columns.numbers import likely_code
from mnam.columns.schema import Schema
from mnam.columns.spelling import Spelling
from mnam.columns.totals import total_rows
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.limits import MIN_ROWS
from mnam.io.names import Header, counted, fold, listing


@dataclass(frozen=True)
class Prepared:
    """A data set and where it came from.

    `rows` are the positions in the input of the rows kept. `ids` has a value for every input row,
    and `by` for every kept row. `columns` pairs each input column with how it was taken.
    """

    dataset: Dataset
    schema: Schema
    rows: np.ndarray
    n_input_rows: int
    ids: pd.Series | None
    by: pd.Series | None
    notes: tuple[str, ...]
    columns: tuple[tuple[str, str], ...]


def prepare(frame: pd.DataFrame, settings: DataSettings, by: str | None = None) -> Prepared:
    """Type the columns, choose the features, and drop the rows that cannot be learnt from."""
    header, spelling = Header(frame), Spelling(frame, settings)
    names = _role_columns(header, settings)
    cells = {role: Cells(header[name], settings.missing) for role, name in names.items()}

    needed: dict[str, Typed] = {
        role: _numbers(cells[role], role, spelling, _is_declared(header, settings, names[role]))
        for role in ("target", "weight", "exposure")
        if role in cells
    }
    if "time" in cells:
        needed["time"] = _times(cells["time"], spelling)
    rows, dropped = _usable_rows(needed, totals=total_rows(frame, needed["target"].values))
    target = needed["target"].values[rows]
    if (target == target[0]).all():
        raise InputError(
            f"The target '{names['target']}' is constant: it is {target[0]:g} in every row. "
            "Set data.target to a column that varies."
        )

    roles = {name: role for role, name in reversed(names.items()) if role != "time"}
    features = choose_features(header, settings, spelling, roles, None if len(rows) == len(frame) else rows)
    if not features.schema.names:
        reasons = [f"'{name}' ({how})" for name, how in features.taken.items() if name != names["target"]]
        raise InputError(
            f"No usable feature is left: {', '.join(reasons[:5]) or 'the target is the only column'}. "
            "Add columns, or name the ones to use in data.features."
        )

    doubts = _likely_codes([(names["target"], target), *features.frame.items()], header, settings)
    if min(doubts, default=0) < 0:  # 999 is too often a real price to stop for.
        raise InputError(doubts[min(doubts)])

    if "exposure" in needed:
        features = _with_exposure(features, needed["exposure"], rows, header)
    ids = id_column(frame, names["id"]) if "id" in names else None
    is_repeated = ids is not None and not settings.group and ids.iloc[rows].dropna().duplicated().any()
    repeated = ids.iloc[rows] if ids is not None and has_many_ids(ids.iloc[rows]) else features.repeated_id
    hints = [group_hint(names["id"])] if is_repeated and repeated is None else []
    remarks = [
        f"Column '{names[role]}': {own.remark}."
        for role, own in needed.items()
        if own.remark and role != "time"
    ]
    dataset = Dataset(
        features.frame,
        target,
        names["target"],
        weights=needed["weight"].values[rows] if "weight" in needed else None,
        groups=_groups(cells["group"], spelling, rows) if "group" in cells else None,
        times=_as_numbers(needed["time"].values[rows]) if "time" in needed else None,
        time_name=names["time"] if names.get("time") in features.schema.names else None,
        exposure_name=names.get("exposure"),
    )
    return Prepared(
        with_ids(dataset, repeated),
        features.schema,
        rows,
        len(frame),
        ids=ids,
        by=None if by is None else _breakdown(header, by, features.frame, rows, settings, spelling),
        notes=(*frame.attrs.get("notes", ()), *dropped, *remarks, *features.notes, *doubts.values(), *hints),
        columns=tuple((name, features.taken[name]) for name in header.names),
    )


def prepare_features(
    frame: pd.DataFrame, settings: DataSettings, rows: np.ndarray
) -> tuple[Features, np.ndarray, list[str]]:
    """The typed features of a table that holds no target, on those of these rows that have an exposure.

    Also gives those rows, and a note on any others. There may be no feature left.
    """
    header, spelling, roles = Header(frame), Spelling(frame, settings), {}
    dropped: list[str] = []
    if settings.exposure is not None:
        roles = {(name := header.resolve(settings.exposure, "exposure")): "exposure"}
        declared = _is_declared(header, settings, name)
        exposure = _numbers(Cells(header[name], settings.missing), "exposure", spelling, declared)
        exposed, dropped = _usable_rows({"exposure": exposure}, MIN_ROWS // 2)
        rows = np.intersect1d(rows, exposed)
    if len(rows) < MIN_ROWS // 2:
        raise InputError(f"Too few rows to learn from: n_samples={len(rows)}, with a weight above zero.")
    features = choose_features(header, settings, spelling, roles, None if len(rows) == len(frame) else rows)
    features = _with_exposure(features, exposure, rows, header) if roles else features
    left_out = [
        f"Column '{name}' was {how}." for name, how in features.taken.items() if name not in features.frame
    ]
    # Code that fills gaps with -999 does so on purpose, so from Python this is only a note.
    doubts = _likely_codes(features.frame.items(), header, settings)
    return replace(features, notes=(*left_out, *features.notes, *doubts.values())), rows, dropped


def rows_with_exposure(features: pd.DataFrame, name: str) -> np.ndarray:
    """Which typed rows to predict have an exposure. One of 0 is fine here: nothing can happen."""
    exposure = features[name].to_numpy()
    _refuse_negative(exposure, "exposure", name)
    return ~np.isnan(exposure)


def with_ids(data: Dataset, ids: pd.Series | None) -> Dataset:
    if ids is None:
        return data
    name = str(ids.name) if ids.name in data.features else None
    return replace(data, ids=group_codes(pd.factorize(ids)[0]), id_name=name)


def time_order(features: pd.DataFrame, time: str | None) -> tuple[np.ndarray | None, str | None]:
    """The numbers that order typed rows, and the name of the feature that they come from."""
    if time is None:
        return None, None
    if time not in Header(features):
        raise InputError(f"time='{time}' must be a column of X that varies.{Header(features).advice(time)}")
    column = Header(features)[time]
    if column.dtype.kind not in "fM" or column.isna().any():
        raise InputError(f"The time column '{time}' must hold a date or a number in every row.")
    return _as_numbers(column.to_numpy()), column.name


def group_codes(codes: np.ndarray) -> np.ndarray:
    """Codes from 0, in order of appearance. A row without a group, coded -1, is a group of its own."""
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def known_target(frame: pd.DataFrame, name: str, settings: DataSettings) -> np.ndarray:
    """The target column of a table to predict, with NaN wherever it is not a number."""
    cells = Cells(Header(frame)[name], settings.missing)
    declared = fold(name) in map(fold, settings.numeric)
    return type_column(cells, Spelling(frame, settings), "number", declared).values


def id_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """The column to carry through to the results, exactly as it was written."""
    header = Header(frame)
    return header[header.resolve(name, "data.id")].reset_index(drop=True)


def _role_columns(header: Header, settings: DataSettings) -> dict[str, str]:
    if settings.target is None:
        raise InputError(f"Set data.target to the column to predict, one of {listing(header.names, 12)}.")
    names = {
        role: header.resolve(name, f"data.{role}")
        for role in ("target", "weight", "group", "time", "exposure", "id")
        if (name := getattr(settings, role)) is not None
    }
    others = [(role, name) for role, name in names.items() if role != "target"]
    others += [("features", header.resolve(name, "data.features")) for name in settings.features]
    for option, name in others:
        if name == names["target"]:
            raise InputError(f"The target '{name}' cannot also be in data.{option}. Take it out of there.")
        if name == names.get("exposure") and option in ("time", "id"):
            raise InputError(f"The exposure '{name}' cannot also be data.{option}.")
    return names


def _breakdown(
    header: Header,
    by: str,
    features: pd.DataFrame,
    rows: np.ndarray,
    settings: DataSettings,
    spelling: Spelling,
) -> pd.Series:
    name = header.resolve(by, "by")
    if name in features:
        return features[name]
    is_category = any(header.resolve(other, "data.categorical") == name for other in settings.categorical)
    cells = Cells(header[name].iloc[rows], settings.missing)
    return pd.Series(
        type_column(cells, spelling, "category" if is_category else None, is_category).values, name=name
    )


def _is_declared(header: Header, settings: DataSettings, name: str) -> bool:
    return any(header.resolve(other, "data.numeric") == name for other in settings.numeric)


def _likely_codes(
    columns: Iterable[tuple[str, Any]], header: Header, settings: DataSettings
) -> dict[float, str]:
    """What to say of each value like -999 that some columns hold, unless they were declared."""
    holders: dict[float, list[str]] = {}
    for name, values in columns:
        code = likely_code(np.asarray(values)) if values.dtype.kind == "f" else None
        if code is not None and not _is_declared(header, settings, name):
            holders.setdefault(code, []).append(name)
    return {
        code: f"In {listing(names)}, {code:.10g} lies far from all other values. If it marks a gap, set "
        f"data.missing={','.join((*settings.missing, f'{code:.10g}'))}, and if not, use data.numeric."
        for code, names in holders.items()
    }


def _numbers(cells: Cells, role: str, spelling: Spelling, declared: bool) -> Typed:
    typed = type_column(cells, spelling, "number", declared)
    if typed.n_stray > typed.n_filled:
        raise InputError(
            f"The {role} '{cells.name}' holds text, such as {listing(typed.strays[:3])}. "
            f"Set data.{role} to a column of numbers."
        )
    refuse_infinity(typed)
    refuse_doubt(typed)
    if role != "target":
        _refuse_negative(typed.values, role, cells.name)
    return typed


def _refuse_negative(values: np.ndarray, role: str, name: str) -> None:
    if (negative := values < 0).any():
        raise InputError(f"The {role} '{name}' is negative in row {negative.argmax() + 1:,}. Use 0 or more.")


def _with_exposure(features: Features, exposure: Typed, rows: np.ndarray, header: Header) -> Features:
    """It travels with the features, since every row to predict needs one too."""
    columns = sorted(
        (*features.schema.columns, exposure.column), key=lambda own: header.names.index(own.name)
    )
    frame = pd.concat([features.frame, pd.Series(exposure.values[rows], name=exposure.column.name)], axis=1)
    return replace(features, schema=Schema(tuple(columns)), frame=frame)


def _times(cells: Cells, spelling: Spelling) -> Typed:
    typed = type_column(cells, spelling)
    if typed.column.kind == "category":
        raise InputError(
            f"The time column '{cells.name}' holds text, such as {listing(typed.column.labels[:3])}. "
            "Set data.time to a column of dates or numbers."
        )
    refuse_infinity(typed)
    return typed


def _as_numbers(times: np.ndarray) -> np.ndarray:
    """Dates become seconds since 1970."""
    return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s") if times.dtype.kind == "M" else times


def _groups(cells: Cells, spelling: Spelling, rows: np.ndarray) -> np.ndarray:
    return group_codes(type_column(cells, spelling, "category").values.codes[rows])


def _usable_rows(
    needed: dict[str, Typed], fewest: int = MIN_ROWS, totals: np.ndarray | None = None
) -> tuple[np.ndarray, list[str]]:
    """The rows that have a value in every needed column, and why the others were dropped."""
    keep = np.ones(len(next(iter(needed.values())).values), dtype=bool)
    notes = []
    if totals is not None and len(totals):
        keep[totals] = False
        notes.append(
            f"Dropped {counted(len(totals), 'row')} with totals of other rows, first row {totals[0] + 1:,}."
        )
    for role, typed in needed.items():
        lacking = keep & pd.isna(typed.values)
        why = "missing"
        if role in ("weight", "exposure"):
            lacking, why = lacking | (keep & (typed.values == 0)), "missing or 0"
        if lacking.any():
            strays = f" or unreadable ({listing(typed.strays, 3)})" if typed.strays else ""
            notes.append(
                f"Dropped {counted(int(lacking.sum()), 'row')} whose {role} '{typed.column.name}' "
                f"is {why}{strays}, first row {lacking.argmax() + 1:,}."
            )
        keep &= ~lacking
    if keep.sum() < fewest:
        usable = counted(int(keep.sum()), "usable row")
        raise InputError(" ".join([f"Too few rows: {usable}, and a model needs at least {fewest}.", *notes]))
    return np.flatnonzero(keep), notes
