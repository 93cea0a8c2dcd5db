"""Numbers as people spell them: decimal commas, grouped thousands, currency signs and percentages."""

import re

import numpy as np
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
_GROUPING = r" '\x{2019}_"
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


def is_grouped(texts: pa.Array, decimal: str) -> bool:
    """Whether the mark that is not the decimal one separates thousands."""
    return bool(matches(texts, rf".*\d[{_OTHER[decimal]}]\d{{3}}(?:\D.*)?").any())


def code_values(codes: tuple[str, ...]) -> list[float]:
    """The missing-value codes that are numbers, so that -200 also stands for -200.0."""
    plain = (code.strip().replace(",", ".") for code in codes)
    return [
        float(code) for code in plain if re.fullmatch(r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)", code)
    ]
