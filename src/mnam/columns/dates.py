"""Dates and times of day as people spell them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mnam.columns.cells import floats, matches

NO_DATE = np.datetime64("NaT", "us")

_MONTHS = (
    "jan|januar|january|janv|janvier|ene|enero",
    "feb|februar|february|févr|février|febrero",
    "mar|march|mär|märz|mrz|mars|marzo",
    "apr|april|avr|avril|abr|abril",
    "may|mai|mayo",
    "jun|june|juni|juin|junio",
    "jul|july|juli|juil|juillet|julio",
    "aug|august|août|ago|agosto",
    "sep|sept|september|septembre|septiembre",
    "oct|october|okt|oktober|octobre|octubre",
    "nov|november|novembre|noviembre",
    "dec|december|dez|dezember|déc|décembre|dic|diciembre",
)
_MONTH_OF = {word: month for month, words in enumerate(_MONTHS, 1) for word in words.split("|")}
_NAME = rf"(?P<m>{'|'.join(_MONTH_OF)})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MINUTES = r"[:.h](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:\.\d+)?))?"
_CLOCK = rf"(?P<hour>\d{{1,5}})(?:{_MINUTES})? ?(?:(?P<half>[ap])\.?m\.?)?"
_TIME = rf"(?:(?:t|,? +|_){_CLOCK} ?(?:z|utc|gmt|[a-z]{{1,3}}t)? ?(?:[-+]\d\d:?(?:\d\d)?)?)?"
_CLEAR_DATES = (
    r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?)[-/.月] ?(?P<d>\d\d?)日?",
    r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:\.0)?",
    rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"(?P<y>\d{{4}})[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_NAME}[-/, ]+{_YEAR}",
    r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d)",
    r"(?P<m>\d\d?)[-/](?P<y>(?:19|20)\d\d)",
)
_ORDERED_DATES = {
    "dmy": rf"(?P<d>\d\d?)[-/.] ?(?P<m>\d\d?)[-/.] ?{_YEAR}",
    "mdy": rf"(?P<m>\d\d?)[-/.] ?(?P<d>\d\d?)[-/.] ?{_YEAR}",
    "ymd": r"(?P<y>\d\d)[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
}
_DURATION = rf"(?:(?P<days>-?\d+) days?,? \+?)?{_CLOCK}"
_MINUTES_AND_SECONDS = r"[0-5]?\d:[0-5]\d(?:\.\d+)?"
_LATEST_MIDDLE = 2044

FIRST_YEAR = 1969
"""Where the hundred years begin that two digits stand for, if nothing says otherwise."""


def parse_dates(texts: pa.Array, order: str, first_year: int = FIRST_YEAR) -> np.ndarray:
    """Texts as the date and time on the writer's clock, NaT where they are not dates."""
    # ISO 8601's basic form, 20141013T183000, is the only one with nothing between hours and minutes.
    for clock in (r"\d\d", r"\d\d:\d\d"):
        texts = pc.replace_substring_regex(texts, rf"^(\d{{8}}[Tt ]{clock})(\d\d)", r"\1:\2")
    return _parse(texts, (_CLEAR_DATES[0], _ORDERED_DATES[order], *_CLEAR_DATES[1:]), first_year)


def years_of(dates: np.ndarray) -> np.ndarray:
    return dates[~np.isnat(dates)].astype("datetime64[Y]").astype(int) + 1970


def century_around(texts: pa.Array, order: str) -> int | None:
    """The `first_year` that keeps two-digit years closest together: 50 to 89 are 1950 to 1989."""
    years = np.unique(years_of(parse_dates(texts.filter(~matches(texts, r".*\d{4}.*")), order)))
    if not len(years):
        return None
    gaps = np.diff(years, append=years[0] + 100)
    middle = years[gaps.argmax()] - (100 - gaps.max()) // 2
    return int(_LATEST_MIDDLE - (_LATEST_MIDDLE - middle) % 100 - 50)


def are_seasons(texts: pa.Array) -> bool:
    """Whether the texts are pairs of years, like 2008/09, and not years with a month."""
    parts = _extract(texts, r"(?:19|20)(?P<first>\d\d)[-/](?P<second>\d\d)").drop_null()
    follows = (_field(parts, "second", 0) - _field(parts, "first", 0)) % 100 == 1
    return 2 * len(parts) > len(texts) and bool(follows.all())


def order_evidence(texts: pa.Array) -> tuple[int, int, str | None]:
    """How many texts need the day first, how many the month, and one like 01/02/2024 that fits both."""
    texts = texts.filter(matches(texts, rf"{_WEEKDAY}\d\d?[-/.] ?\d\d?[-/.].*"))
    day, month = (_parse(texts, (_ORDERED_DATES[order],)) for order in ("dmy", "mdy"))
    by_day, by_month = ~np.isnat(day), ~np.isnat(month)
    either = texts.filter(by_day & by_month & (day != month))
    only_day, only_month = int((by_day & ~by_month).sum()), int((by_month & ~by_day).sum())
    return only_day, only_month, either[0].as_py() if len(either) else None


def from_serial(days: np.ndarray) -> np.ndarray:
    """A spreadsheet's day numbers as dates. Small numbers are more likely years or counts, and give NaT."""
    seconds = np.round(np.where((days > 10_000) & (days < 100_000), days, np.nan) * 86_400)
    return np.datetime64("1899-12-30", "us") + seconds.astype("timedelta64[s]")


def parse_hours(texts: pa.Array, minutes: bool = False) -> np.ndarray:
    """Times of day (18:30, 18.30.00, 6:30 PM) and durations as hours, NaN for anything else.

    With `minutes`, 59:53 is minutes and seconds.
    """
    if minutes:
        texts = pc.replace_substring_regex(texts, rf"^({_MINUTES_AND_SECONDS})$", r"0:0\1")
        texts = pc.replace_substring_regex(texts, r"^0:0(\d\d:)", r"0:\1")
    hours = np.full(len(texts), np.nan)
    found = matches(texts, _DURATION) & matches(texts, r".*[:hm].*|\d\d?\.\d\d\.\d\d")
    parts = _extract(texts.filter(found), _DURATION)
    hours[found] = 24 * _field(parts, "days", 0) + _seconds(parts) / 3600
    return hours


def are_minutes(texts: pa.Array) -> bool:
    """Whether times like 59:53 lie beside ones like 1:00:06, and would dwarf them if they were hours."""
    long = parse_hours(texts.filter(matches(texts, r"\d+:\d\d:\d\d(?:\.\d+)?")))
    short = _field(_extract(texts, r"(?P<first>\d+):\d\d(?:\.\d+)?").drop_null(), "first", 0)
    if not len(long) or not len(short) or short.max() >= 60:
        return False
    return bool(short.max() >= 24 > long.max() or np.median(short) > 3 * long.max())


def _parse(texts: pa.Array, patterns: tuple[str, ...], first_year: int = FIRST_YEAR) -> np.ndarray:
    dates = np.full(len(texts), NO_DATE)
    waiting = np.arange(len(texts))
    for pattern in patterns:
        if not len(waiting):
            break
        parts = _extract(texts.take(waiting), _WEEKDAY + pattern + _TIME)
        found = np.asarray(parts.is_valid())
        if found.any():
            dates[waiting[found]] = _assemble(parts.filter(found), first_year)
            waiting = waiting[~found]
    return dates


def _extract(texts: pa.Array, pattern: str) -> pa.StructArray:
    return pc.extract_regex(pc.replace_substring_regex(pc.utf8_lower(texts), r"\p{Zs}+", " "), f"^{pattern}$")


def _field(parts: pa.StructArray, name: str, default: float) -> np.ndarray:
    if parts.type.get_field_index(name) < 0:
        return np.full(len(parts), default)
    texts = parts.field(name)
    return np.nan_to_num(floats(texts, np.asarray(pc.not_equal(texts, ""))), nan=default)


def _seconds(parts: pa.StructArray) -> np.ndarray:
    hour = _field(parts, "hour", 0)
    morning, afternoon = (np.asarray(pc.equal(parts.field("half"), half)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    return hour * 3600 + _field(parts, "minute", 0) * 60 + _field(parts, "second", 0)


def _assemble(parts: pa.StructArray, first_year: int) -> np.ndarray:
    months = parts.field("m").dictionary_encode()
    numbers = [_MONTH_OF.get(word) or int(word) for word in months.dictionary.to_pylist()]
    month = np.array(numbers)[np.asarray(months.indices)]
    year, day, seconds = _field(parts, "y", 0).astype(int), _field(parts, "d", 1).astype(int), _seconds(parts)
    year = np.where(year < 100, first_year + (year - first_year) % 100, year)
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = start.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (date.astype("datetime64[M]") == start) & (seconds <= 86_400)
    return np.where(exists, date + np.round(seconds * 1e6).astype("timedelta64[us]"), NO_DATE)


def wall_clock(series: pd.Series, timezone: str | None) -> np.ndarray:
    """Typed timestamps as a clock in `timezone`, or else in their own zone, would show them."""
    stamps = pd.DatetimeIndex(series)
    if stamps.tz is not None:
        stamps = stamps.tz_convert(timezone or stamps.tz).tz_localize(None)
    return stamps.to_numpy().astype(NO_DATE.dtype)


def timezone_of(series: pd.Series) -> str | None:
    """The portable name of a typed column's time zone."""
    return getattr(pa.array(series.head(1)).type, "tz", None) if series.dtype.kind == "M" else None
