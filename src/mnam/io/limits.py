"""How small and how large a table may be."""

from mnam.errors import InputError

MIN_ROWS = 10
MAX_ROWS = 50_000_000
MAX_COLUMNS = 10_000
MAX_LABELS = 100_000
MAX_BYTES = 4 * 2**30

_TELLING_BYTES = 2**26
_USUAL_GROWTH = 100


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(f"The table has {n_rows:,} rows; the limit is {MAX_ROWS:,}. Use a sample of them.")
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Remove some.")


def check_lines(n_lines: int) -> None:
    """For a text file that is still being read. The slack is for its header, titles and comments."""
    if n_lines > MAX_ROWS + 1_000:
        raise InputError(
            f"The file has more lines than the limit of {MAX_ROWS:,} rows. Use a sample of them."
        )


def check_bytes(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Use a sample of it."
        )


def check_growth(n_unpacked: int, n_read: int, n_packed: int) -> None:
    """Stop early for a file that unpacks far more than tables do, at a rate that will pass the limit."""
    growth = n_unpacked / max(n_read, 1)
    if n_unpacked > _TELLING_BYTES and growth > _USUAL_GROWTH and growth * n_packed > MAX_BYTES:
        raise InputError(
            f"The file unpacks to {growth:,.0f} times its size, and at that rate passes the limit of "
            f"{MAX_BYTES / 2**30:g} GiB. Use a sample of it, or if it holds less, unpack it first."
        )
