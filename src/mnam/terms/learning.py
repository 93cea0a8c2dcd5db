"""Learning a table's terms and their knots from training rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.config.settings import Season
from mnam.errors import InputError
from mnam.io.names import Header
from mnam.terms.axes import KNOT_SAMPLE, Axis, Knots, Levels, Part, Phase, Trend
from mnam.terms.encoder import Encoder, Exposure
from mnam.terms.term import Term

HOURS_IN_A_YEAR = 365.25 * 24


def learn_encoder(data: Dataset, max_knots: int | None, seasons: tuple[Season, ...] = ()) -> Encoder:
    """Give each feature its terms. With no `max_knots`, every distinct value is a knot."""
    learned = (_learn(name, axis, data.features, max_knots) for name, axis in _blank_axes(data, seasons))
    terms, names = [], {"intercept"}
    for term in filter(None, learned):
        while term.name in names:
            term = replace(term, name=f"{term.name} (feature)")
        names.add(term.name)
        terms.append(term)
    if data.exposure_name is None:
        return Encoder(tuple(terms))
    unit = 10.0 ** round(np.log10(data.features[data.exposure_name].mean()))
    return Encoder(tuple(terms), Exposure(data.exposure_name, unit))


def _blank_axes(data: Dataset, seasons: tuple[Season, ...]) -> Iterator[tuple[str, Axis]]:
    periodic = [(Header(data.features).resolve(season.column, "periodic"), season) for season in seasons]
    for name, column in data.features.items():
        part: Part = "date" if column.dtype.kind == "M" else "value"
        own_seasons = [season for other, season in periodic if other == name]
        yield from (_phase(column, part, season) for season in own_seasons)
        if name == data.time_name:
            yield f"{name} (trend)", Trend(name, part)
        elif isinstance(column.dtype, pd.CategoricalDtype):
            yield name, Levels(name)
        elif not own_seasons and name != data.exposure_name:
            yield name, Knots(name, part)
        if part == "date" and not own_seasons:
            yield from _calendar(column)


def _calendar(dates: pd.Series) -> Iterator[tuple[str, Axis]]:
    """Only cycles that the dates go round more than once can be told apart from the date itself.

    A part that is the same in every date would only repeat whether the date is missing.
    """
    name, hours = dates.name, (dates.max() - dates.min()) / pd.Timedelta(hours=1)
    if hours > 1.5 * HOURS_IN_A_YEAR and dates.dt.month.nunique() > 1:
        yield f"{name} (month)", Levels(name, "month")
    if hours > 1.5 * 7 * 24 and dates.dt.day_of_week.nunique() > 1:
        yield f"{name} (weekday)", Levels(name, "weekday")
    if hours > 1.5 * 24 and (dates - dates.dt.normalize()).nunique() > 1:
        yield f"{name} (hour)", Knots(name, "hour")


def _phase(column: pd.Series, part: Part, season: Season) -> tuple[str, Axis]:
    name = column.name
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"periodic needs a column of numbers or dates, and '{name}' holds labels.")
    period = pd.to_numeric(season.period, errors="coerce")
    if np.isnan(period) and part == "date":
        period = pd.to_timedelta(str(season.period).replace("d", "D"), errors="coerce")
        period = np.nan if pd.isna(period) else period / pd.Timedelta(hours=1)
    if not 0 < period < np.inf:
        raise InputError(
            f"'{season.period}' is not a period for '{name}'. Use a number above 0, "
            "or on a date column a span such as 24h or 7d."
        )
    label = f"{period:g} h" if part == "date" else f"{period:g}"
    return f"{name} (period {label})", Phase(name, part, period=float(period), order=season.order)


def _learn(name: str, axis: Axis, features: pd.DataFrame, max_knots: int | None) -> Term | None:
    """The term with its knots or levels, or None if it does not vary in these rows."""
    values = axis.values(features)
    axis = axis.learned(values, max_knots)
    if not axis.missing_row or (len(pd.unique(values[:KNOT_SAMPLE])) < 2 and len(pd.unique(values)) < 2):
        return None
    sample = values[:: len(values) // KNOT_SAMPLE + 1] if axis.knots else values
    nearest = np.rint(axis.positions(sample)).astype(int)
    rows = np.bincount(nearest, minlength=axis.size) * (len(values) / len(sample))
    rows[axis.missing_row] = pd.isna(values).sum()
    return Term(name, (axis,), tuple(rows.tolist()))
