"""Keeping passwords out of what is saved, printed or uploaded."""

import re
from typing import Any

from mnam.errors import InputError

HIDDEN = "***"
_NAMES = r"(?:password|passwd|pwd|secret|token|api_?key|(?:secret|access)_key)"
_IN_URL = re.compile(r"(://[^\s/:@]*:)([^\s/]*)@")
_ASSIGNED = re.compile(rf"""({_NAMES}=)('[^']*'|"[^"]*"|[^\s&;,'"]+)""", re.IGNORECASE)
SHORTEST_SOUGHT = 4
"""A shorter password would be found in a message's ordinary words."""
_given: set[str] = set()


def without_passwords(value: Any) -> Any:
    """Text or a plain config, less the passwords in URLs and the values of keys such as `password`."""
    if isinstance(value, dict):
        return {
            key: HIDDEN if item and _is_secret(key) else without_passwords(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_passwords(item) for item in value]
    if isinstance(value, str):
        return _ASSIGNED.sub(rf"\1{HIDDEN}", _IN_URL.sub(rf"\1{HIDDEN}@", value))
    return value


def remember_passwords(value: Any, key: Any = "") -> None:
    """Note those of a plain config, since a loader's error can quote one with nothing around it to go by."""
    if isinstance(value, dict):
        for inner, item in value.items():
            remember_passwords(item, inner)
    elif isinstance(value, list):
        for item in value:
            remember_passwords(item, key)
    elif value:
        found = [
            match[2].strip("'\"") for kind in (_IN_URL, _ASSIGNED) for match in kind.finditer(str(value))
        ]
        found += [str(value)] * _is_secret(key)
        _given.update(text for text in found if len(text) >= SHORTEST_SOUGHT)


def safe_message(text: str) -> str:
    """Text less anything that looks like a password, or that was given as one."""
    for password in sorted(_given, key=len, reverse=True):
        text = text.replace(password, HIDDEN)
    return without_passwords(text)


def _is_secret(key: Any) -> bool:
    return bool(re.search(f"(?i){_NAMES}$", str(key)))


def one_line(error: BaseException) -> str:
    """An error as it may be shown and recorded."""
    text = str(error).strip().partition("\n")[0]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return safe_message(f"{kind}{text}".removesuffix(": "))
