"""How a text table is written: its separator, quotes and escapes."""

import io
import re
from itertools import islice

import clevercsv

from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.layout import HEAD_ROWS

_HEAD_CHARACTERS = 2**21
_SNIFFED_CHARACTERS = 20_000
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "none": "\x1f"}
_QUOTES = {"double": '"', "single": "'", "none": "\x1e"}
_PADDED_NUMBERS = re.compile(r"[\d.] {2,}[-\d]")
_ONE_VALUE = re.compile(r"-?[\d.]+(,\d+)?|[\d/.-]{6,10} \d\d?:\d\d[^,;\t|]*")


def head_lines(text: str, most: int | None = HEAD_ROWS) -> list[str]:
    return list(islice(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), most))


def find_dialect(text: str, settings: DataSettings) -> tuple[str, str]:
    """The separator and the quote character."""
    if settings.separator is not None:
        separator = _SEPARATORS.get(settings.separator, settings.separator)
        if len(separator.encode()) != 1:
            raise InputError(f"data.separator must be one character or one of {', '.join(_SEPARATORS)}.")
        return separator, _QUOTES[settings.quote or "double"]
    # Padding that aligns numbers is one separator, which a sniffer cannot know.
    lines = [
        " ".join(line.split()) if _PADDED_NUMBERS.search(line) else line.rstrip("\r\n")
        for line in head_lines(text)
    ]
    lines = [line for line in lines if line.strip()]
    sample = "\n".join(lines[: max(3, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))])
    dialect = clevercsv.Detector().detect(sample, delimiters=_possible_separators(lines))
    if dialect is None:
        raise InputError("Cannot tell what separates the file's columns. Set data.separator.")
    quote = settings.quote or ("single" if dialect.quotechar == "'" else "double")
    return dialect.delimiter or _SEPARATORS["none"], _QUOTES[quote]


def regular(text: str, separator: str, quote: str) -> str:
    """The text as CSV parsers expect it: one space between cells, and quotes doubled, not escaped."""
    if separator == " ":
        text = _single_spaced(text)
    if "\\" in text and _has_escaped_quotes(text, separator, quote):
        text = re.sub(r'\\([\\"])', lambda found: found[1].replace('"', '""'), text)
    return text


def _possible_separators(lines: list[str]) -> list[str]:
    """In a file of one column, the comma of 1,5 and the space in a heading or timestamp separate nothing."""
    if lines and "," not in lines[0] and all(map(_ONE_VALUE.fullmatch, lines[1:])):
        return [";", "\t", "|"]
    is_spaced = 2 * sum(" " in line for line in lines) > len(lines)
    return [",", ";", "\t", "|", " "] if is_spaced else [",", ";", "\t", "|"]


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ").replace("\r\n", "\n")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _has_escaped_quotes(text: str, separator: str, quote: str) -> bool:
    """Whether more lines are well formed if a backslash escapes a quote than if it ends a folder's name."""
    if quote != '"' or (at := text.find('\\"')) < 0:
        return False
    lines = [line.rstrip("\r\n") for line in head_lines(text[text.rfind("\n", 0, at) + 1 :]) if '\\"' in line]

    def well_formed(inside: str) -> int:
        cell = rf' *(?:"(?:{inside})*+"|[^"{re.escape(separator)}]*+)'
        return sum(bool(re.fullmatch(f"(?>{cell})(?:{re.escape(separator)}(?>{cell}))*", x)) for x in lines)

    return well_formed(r'[^"\\]|\\.') > well_formed('[^"]|""')
