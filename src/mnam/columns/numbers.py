"""Numbers as people spell them: decimal commas, grouped thousands, currency signs and percentages."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mnam.columns.cells import floats, matches

TRUE_WORDS = ("true", "yes", "y", "t", "on", "wahr", "vrai", "verdadero", "ja", "oui")
FALSE_WORDS = ("false", "no", "n", "f", "off", "falsch", "faux", "falso", "nein", "non")

_CURRENCY = r"(?:(?:US|R|A|C|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł)"
_REWRITES = (
    (r"[\x{200b}\x{200e}\x{200f}\x{feff}]", ""),
    (r"\p{Zs}+", " "),
    (r"[\x{2212}\x{2013}]", "-"),
    (r"""^(?:="(.*)"|'(.*))$""", r"\1\2"),
    (rf" ?{_CURRENCY} ?| ?%$", ""),
    (r"^\( ?(.*\d) ?\)$|^(.*\d)-$", r"-\1\2"),
    (r"^\+ ?|^(-) ", r"\1"),
    (r"\x{221e}", "inf"),
)
# A bound before a number, or a footnote after it. The letters k and m could multiply it.
_BOUND = r"[<>~\x{2264}\x{2265}\x{2248}]=? ?"
_FOOTNOTE = r" ?[*+\x{2020}\x{2021}]+| [a-jln-z]| ?\([a-z]\)| ?\[\w\]"
_GROUPING = r" '\x{2019}_"
_FAR = 3
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[decimal]}{_GROUPING}]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    return rf"-?(?:(?:(?:\d+|{grouped}{lakhs})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)"


def _bare(texts: pa.Array) -> pa.Array:
    """Texts without the signs and symbols that surround a number."""
    dressed = ~matches(texts, r"-?[\d.,]+")
    bare = texts.filter(dressed)
    if not len(bare):
        return texts
    # Full-width digits become plain ones, but 10² must not become 102.
    bare = pc.if_else(matches(bare, r".*\p{No}.*"), bare, pc.utf8_normalize(bare, "NFKC"))
    for pattern, replacement in _REWRITES:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return pc.replace_with_mask(texts, pa.array(dressed), bare)


def parse_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """Texts as floats, NaN where they are not numbers. A percentage becomes a fraction.

    A text that can only be read with the other decimal mark is read with that one.
    """
    bare = _bare(texts)
    values = np.full(len(texts), np.nan)
    for mark in (decimal, _OTHER[decimal]):
        unread = np.isnan(values)
        rest = bare.filter(unread)
        digits = pc.replace_substring_regex(rest, f"[{_OTHER[mark]}{_GROUPING}]", "")
        values[unread] = floats(pc.replace_substring(digits, ",", "."), matches(rest, _pattern(mark)))
    return np.where(np.asarray(pc.ends_with(texts, "%")), values / 100, values)


def decimal_evidence(texts: pa.Array) -> tuple[int, int, str | None]:
    """How many texts need a decimal point, how many a comma, and one, like 1,234, that could have either."""
    bare = _bare(texts)
    point, comma = matches(bare, _pattern(".")), matches(bare, _pattern(","))
    either = bare.filter(point & comma & matches(bare, ".*[.,].*"))
    return (
        int((point & ~comma).sum()),
        int((comma & ~point).sum()),
        either[0].as_py() if len(either) else None,
    )


def without_marks(texts: pa.Array) -> pa.Array:
    """<20 as 20, and 82.0* or 82.0 p as 82.0."""
    return pc.replace_substring_regex(texts, rf"(?i)^{_BOUND}|(\d)(?:{_FOOTNOTE})$", r"\1")


def is_marked(texts: pa.Array) -> np.ndarray:
    """Which texts, of those that are not numbers, are a bound or a number with a footnote."""
    return matches(texts, r"[<>]=? ?[^<>]+") | ~np.isnan(parse_numbers(without_marks(texts), "."))


def dwarfs_its_decimals(texts: pa.Array) -> bool:
    """Whether whole numbers like 978 stand beside ones like 1.040, which would then be far smaller."""
    bare = _bare(texts)
    return bool(matches(bare, r"-?[1-9]\d\d").any() and matches(bare, r"-?[1-9]\d?\.\d{3}").any())


def likely_code(values: np.ndarray) -> float | None:
    """A value like -999 or 9999 that lies so far from all others that it probably stands for a gap."""
    for code in (np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)):
        if re.fullmatch(r"(-99|999)9*(\.9+)?", f"{code:.10g}"):
            others = values[(values != code) & ~np.isnan(values)]
            if len(pd.unique(others)) < 2:
                continue
            gap, span = np.abs(others - code).min(), np.ptp(others)
            if gap > max(_FAR * span, abs(code) / 2) or code < 0 <= others.min():
                return float(code)
    return None


def is_grouped(texts: pa.Array, decimal: str) -> bool:
    """Whether the mark that is not the decimal one separates thousands."""
    return bool(matches(texts, rf".*\d[{_OTHER[decimal]}]\d{{3}}(?:\D.*)?").any())


def code_values(codes: tuple[str, ...]) -> list[float]:
    """The missing-value codes that are numbers, so that -200 also stands for -200.0."""
    plain = (code.strip().replace(",", ".") for code in codes)
    return [
        float(code) for code in plain if re.fullmatch(r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)", code)
    ]
