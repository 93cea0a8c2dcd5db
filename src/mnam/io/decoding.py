"""A text file's bytes as characters."""

import re

import chardet

from mnam.errors import InputError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ONE_BYTE = (*(f"cp{page}" for page in range(1250, 1258)), "cp874", "koi8-r")
_TWO_BYTES = ("cp932", "euc-jp", "cp949", "gb18030", "big5")
_NUMBERS = re.compile(rb"[\d.,;\s-]{4,}")
_HEAD_BYTES = 2**20
# A lone £ or ° is Thai or Polish to chardet, but with less confidence than this. Words have more.
_LEAST_CONFIDENCE = 0.02


def decode(raw: bytearray, encoding: str | None, usual: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is neither the one given nor Unicode."""
    name = encoding or _detect(raw, usual) or "utf-8"
    try:
        text = raw.decode(name)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The file is not readable as text ({error}). Save it as UTF-8 CSV, or set data.encoding."
        ) from error
    is_sure = encoding or name.lower() in _UNICODE
    return text, [] if is_sure else [f"Read the text as {name}. If letters look wrong, set data.encoding."]


def _detect(raw: bytearray, usual: str | None) -> str | None:
    """Unicode shows itself. For other bytes, the `usual` encoding outranks a guess."""
    if usual == "any":  # A format 1 model, whose names and labels are what this call made of them.
        return chardet.detect(raw, max_bytes=len(raw) + 1)["encoding"]
    found = chardet.detect(
        _NUMBERS.sub(b"0000", raw[:_HEAD_BYTES]) + raw[_HEAD_BYTES:],  # Numbers drown a table's few words.
        max_bytes=len(raw) + 1,
        include_encodings=_UNICODE if usual else _UNICODE + _ONE_BYTE + _TWO_BYTES,
        no_match_encoding=None,
    )
    if found["confidence"] < _LEAST_CONFIDENCE:
        return usual or "cp1252"
    return found["encoding"] or usual
