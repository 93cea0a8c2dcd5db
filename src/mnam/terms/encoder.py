"""Learning a table's terms and their knots from training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mnam.columns.dataset import Dataset
from mnam.config.settings import Season
from mnam.errors import InputError
from mnam.io.names import Header
from mnam.terms.term import TREND_REACH, Term

MAX_LEVELS = 10_000
MAX_PHASE_KNOTS = 2048
KNOT_SAMPLE = 200_000
HOURS_IN_A_YEAR = 365.25 * 24


@dataclass(frozen=True)
class Encoder:
    """The terms of a model. Row 0 of its table is the intercept, and each term's rows follow in turn."""

    terms: tuple[Term, ...]

    @cached_property
    def offsets(self) -> np.ndarray:
        """The first table row of each term, then the size of the table."""
        return np.cumsum([1, *(term.size for term in self.terms)])

    def rows(self, index: int) -> slice:
        """The table rows of one term."""
        return slice(int(self.offsets[index]), int(self.offsets[index + 1]))

    @cached_property
    def counts(self) -> np.ndarray:
        """The training rows on each table row, with none on the intercept."""
        return np.concatenate([[0.0], *(term.counts for term in self.terms)])

    def encode(self, features: pd.DataFrame) -> np.ndarray:
        """Each row's position among each term's table rows: (rows, terms)."""
        by_term = np.empty((len(self.terms), len(features)), dtype=np.float32)
        for own, term in zip(by_term, self.terms, strict=True):
            own[:] = term.positions(term.values(features))
        return by_term.T

    def flags(self, features: pd.DataFrame) -> np.ndarray:
        """For each row, the text of what is new in it to the model, such as "age: out of range"."""
        found: dict[str, np.ndarray] = {}
        for term in self.terms:
            for what, rows in term.surprises(term.values(features)).items():
                label = f"{term.column}: {what}"
                found[label] = found.get(label, False) | rows
        flags = np.full(len(features), "", dtype=object)
        for label, rows in found.items():
            flags[rows] += np.where(flags[rows] == "", label, f"; {label}").astype(object)
        return flags


def learn_encoder(data: Dataset, max_knots: int | None, seasons: tuple[Season, ...] = ()) -> Encoder:
    """Give each feature its terms. With no `max_knots`, every distinct value is a knot."""
    learned = (_learn(term, data.features, max_knots) for term in _blank_terms(data, seasons))
    terms, names = [], {"intercept"}
    for term in filter(None, learned):
        while term.name in names:
            term = replace(term, name=f"{term.name} (feature)")
        names.add(term.name)
        terms.append(term)
    return Encoder(tuple(terms))


def _blank_terms(data: Dataset, seasons: tuple[Season, ...]) -> Iterator[Term]:
    periodic = [(Header(data.features).resolve(season.column, "periodic"), season) for season in seasons]
    for name, column in data.features.items():
        is_date = column.dtype.kind == "M"
        own_seasons = [season for other, season in periodic if other == name]
        yield from (_phase_term(column, season) for season in own_seasons)
        if name == data.time_name:
            yield Term(f"{name} (trend)", name, "trend", "date" if is_date else "value")
        elif isinstance(column.dtype, pd.CategoricalDtype):
            yield Term(name, name, "category")
        elif not own_seasons:
            yield Term(name, name, "number", "date" if is_date else "value")
        if is_date and not own_seasons:
            yield from _calendar_terms(column)


def _calendar_terms(dates: pd.Series) -> Iterator[Term]:
    """Only cycles that the dates go round more than once can be told apart from the date itself."""
    name, hours = dates.name, (dates.max() - dates.min()) / pd.Timedelta(hours=1)
    if hours > 1.5 * HOURS_IN_A_YEAR:
        yield Term(f"{name} (month)", name, "category", "month")
    if hours > 1.5 * 7 * 24:
        yield Term(f"{name} (weekday)", name, "category", "weekday")
    if hours > 1.5 * 24:
        yield Term(f"{name} (hour)", name, "number", "hour")


def _phase_term(column: pd.Series, season: Season) -> Term:
    name, is_date = column.name, column.dtype.kind == "M"
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"periodic needs a column of numbers or dates, and '{name}' holds labels.")
    period = pd.to_numeric(season.period, errors="coerce")
    if np.isnan(period) and is_date:
        period = pd.to_timedelta(str(season.period).replace("d", "D"), errors="coerce")
        period = np.nan if pd.isna(period) else period / pd.Timedelta(hours=1)
    if not 0 < period < np.inf:
        raise InputError(
            f"'{season.period}' is not a period for '{name}'. Use a number above 0, "
            "or on a date column a span such as 24h or 7d."
        )
    label = f"{period:g} h" if is_date else f"{period:g}"
    part = "date" if is_date else "value"
    return Term(f"{name} (period {label})", name, "phase", part, period=float(period), order=season.order)  # type: ignore[arg-type]


def _learn(term: Term, features: pd.DataFrame, max_knots: int | None) -> Term | None:
    """The term with its knots or levels, or None if it does not vary in these rows."""
    values = term.values(features)
    if isinstance(values, pd.Categorical):
        counts = np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:]
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts))])
        term = replace(term, levels=tuple(values.categories[kept]))
    elif len(known := values[~np.isnan(values)]):
        term = replace(term, span=(float(known.min()), float(known.max())))
        spread = (float(known.mean()), float(known.std()) or 1.0)
        term = replace(term, knots=tuple(_knots(term, known, max_knots).tolist()), spread=spread)
    if not term.missing_row or (len(pd.unique(values[:KNOT_SAMPLE])) < 2 and len(pd.unique(values)) < 2):
        return None
    sample = values[:: len(values) // KNOT_SAMPLE + 1] if term.knots else values
    nearest = np.rint(term.positions(sample)).astype(int)
    rows = np.bincount(nearest, minlength=term.size) * (len(values) / len(sample))
    rows[term.missing_row] = pd.isna(values).sum()
    return replace(term, counts=tuple(rows.tolist()))


def _knots(term: Term, values: np.ndarray, max_knots: int | None) -> np.ndarray:
    if term.kind == "trend":
        reach = TREND_REACH * (term.span[1] - term.span[0])
        return np.unique([term.span[0] - reach, *term.span, term.span[1] + reach])
    if term.kind == "phase":
        phases = np.unique(values.round(9))
        grid = min(max(16 * term.order, 64), MAX_PHASE_KNOTS)
        inner = phases if len(phases) <= grid else np.linspace(0, term.period, grid + 1)
        return np.unique([0.0, *inner, term.period])
    distinct = np.unique(values)
    if max_knots is None or len(distinct) <= max_knots:
        return distinct
    # Quantiles of the rows alone would spend most knots on one repeated value, so whatever they leave
    # over goes to quantiles of the distinct values. The ends are denser, as the gaps are widest there.
    even = np.linspace(0, 1, max_knots)
    shares = 0.6 * even + 0.4 * (1 - np.cos(np.pi * even)) / 2
    sample = values[:: len(values) // KNOT_SAMPLE + 1]
    knots = np.unique([*term.span, *np.quantile(sample, shares[1:-1], method="nearest")])
    rest = np.setdiff1d(distinct, knots, assume_unique=True)
    spare = np.linspace(0, len(rest) - 1, max_knots - len(knots) + 2)[1:-1]
    return np.union1d(knots, rest[spare.astype(int)])
