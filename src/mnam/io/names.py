"""Column names: tidying them, and finding the column that a user means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from mnam.errors import InputError, suggest

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\u00ad"))


def tidy(text: object) -> str:
    """Text without stray spaces, line breaks or invisible characters."""
    return " ".join(unicodedata.normalize("NFC", str(text)).translate(_INVISIBLE).split())


def fold(text: object) -> str:
    """What two spellings share if they differ only in spaces, letter case and character width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def words(name: str) -> str:
    """A name as lower-case words: PatientID and patient_id are both 'patient id'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, for a message."""
    quoted = [f"'{str(item)[:40]}'" for item in items]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


class Header:
    """A table's columns by name. An exact name wins; otherwise spaces and letter case are forgiven."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.names = [tidy(name) for name in frame.columns]
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._positions.setdefault(fold(name), []).append(position)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._positions

    def __getitem__(self, name: str) -> pd.Series:
        position = self._position(name)
        return self.frame.iloc[:, position].rename(self.names[position])

    def resolve(self, name: str, option: str) -> str:
        """The table's own spelling of a name that was given for `option`."""
        return self.names[self._position(name, f" (from {option})")]

    def refuse_repeats(self) -> None:
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(self._repeats(repeated))

    def _position(self, name: str, origin: str = "") -> int:
        near = self._positions.get(fold(name), [])
        found = [position for position in near if self.names[position] == tidy(name)] or near
        if not found:
            raise InputError(f"The table has no column '{name}'{origin}.{self.advice(name)}")
        if len(found) > 1:
            raise InputError(self._repeats([name]))
        return found[0]

    def _repeats(self, names: list[str]) -> str:
        other = (
            ", or if the names are on another line, set data.header_line"
            if "lines" in self.frame.attrs
            else ""
        )
        return f"The header repeats {listing(names)}. Give each column a name of its own{other}."

    def advice(self, name: str) -> str:
        """Sentences that help a user whose column was not found."""
        for line, row in zip(self.frame.attrs.get("lines", ()), self.frame.head().to_numpy(), strict=False):
            if fold(name) in map(fold, row):
                return f" Line {line} has that name: if it is the header, set data.header_line={line}."
        if 2 * sum(bool(re.fullmatch(r"[-+]?\d[\d.,e+-]*", own)) for own in self.names) > len(self.names):
            return " Its first row looks like data: with data.header=false the columns are c0, c1, ..."
        nearest = suggest(str(name), self.names) or f" Its columns are {listing(self.names, 12)}."
        return " ".join([nearest, *self.frame.attrs.get("notes", ())])
