"""Where the paper's files are kept, and reading the columns that a recipe needs from them."""

import os
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from mnam.errors import InputError
from mnam.io.names import listing

_NO_OTHER_SPELLINGS: Mapping[str, str] = {}


def cache() -> Path:
    """The folder for downloads, and for the files that need permission."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "mnam"


def restricted(path: str | None, name: str, how_to_get: str) -> Path:
    """The given path, or else `name` in the cache, where the user must have put it."""
    if path:
        return Path(path).expanduser()
    if not (cache() / name).exists():
        raise InputError(f"{how_to_get} Save it as '{cache() / name}', or set data.path.")
    return cache() / name


@contextmanager
def downloading(what: str) -> Iterator[None]:
    """Turn a client's failure to fetch or parse into one line."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {what} ({_first_line(error)}). Try again, or set data.path to a copy."
        ) from error


def read_columns(
    path: str | Path, names: Collection[str], spellings: Mapping[str, str] = _NO_OTHER_SPELLINGS
) -> pd.DataFrame:
    """These columns of a CSV or Parquet file. The survey files have hundreds more, which are skipped."""
    path, wanted = Path(path).expanduser(), {name.casefold() for name in (*names, *spellings)}
    try:
        if path.suffix == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.read_csv(path, usecols=lambda name: name.casefold() in wanted, low_memory=False)
    except (OSError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read '{path}' ({_first_line(error)}). Check data.path.") from error
    return select(frame, names, f"'{path}'", spellings)


def select(
    frame: pd.DataFrame,
    names: Collection[str],
    source: str,
    spellings: Mapping[str, str] = _NO_OTHER_SPELLINGS,
) -> pd.DataFrame:
    """These columns, whatever their letter case. `spellings` maps other headings to some of the names."""
    known = {other.casefold(): name for other, name in (*spellings.items(), *((n, n) for n in names))}
    headings = {known.get(heading.casefold()): heading for heading in frame.columns}
    if lacking := [name for name in names if name not in headings]:
        raise InputError(f"{source} lacks {listing(lacking)}. For a table of your own, use data=file.")
    selected = pd.DataFrame({name: frame[headings[name]] for name in names})
    selected.attrs["headings"] = {name: headings[name] for name in names}
    return selected


def numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """With NaN for whatever is not a number, such as the blanks in older survey files."""
    return frame.apply(pd.to_numeric, errors="coerce").astype(float)


def labelled(codes: pd.Series, labels: Mapping[int, str], gap: str | None = None) -> pd.Series:
    """Codes as a category. One that has no label keeps its number, and an empty cell becomes `gap`."""
    known = {code: labels.get(code, f"code {code:.0f}") for code in sorted(codes.dropna().unique())}
    text = codes.map(known).astype(object).where(codes.notna(), gap)
    return text.astype(pd.CategoricalDtype(pd.Index([*known.values(), gap]).dropna().unique()))


def _first_line(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0][:120]
