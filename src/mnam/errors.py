"""The one error type for mistakes that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data, settings or files. The command line prints its message without a traceback."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
