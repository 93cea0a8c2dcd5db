"""Keeping passwords out of what is saved, printed or uploaded."""

import re
from typing import Any

from mnam.errors import InputError

HIDDEN = "***"
_NAMES = r"(?:password|passwd|pwd|secret|token|api_?key|(?:secret|access)_key)"
_IN_URL = re.compile(r"(://[^\s/:@]*:)[^\s/]*@")
_ASSIGNED = re.compile(rf"""({_NAMES}=)(?:'[^']*'|"[^"]*"|[^\s&;,'"]+)""", re.IGNORECASE)


def without_passwords(value: Any) -> Any:
    """Text or a plain config, less the passwords in URLs and the values of keys such as `password`."""
    if isinstance(value, dict):
        return {
            key: HIDDEN if item and re.search(f"(?i){_NAMES}$", str(key)) else without_passwords(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_passwords(item) for item in value]
    if isinstance(value, str):
        return _ASSIGNED.sub(rf"\1{HIDDEN}", _IN_URL.sub(rf"\1{HIDDEN}@", value))
    return value


def one_line(error: BaseException) -> str:
    """An error as it may be shown and recorded."""
    text = str(error).strip().partition("\n")[0]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return without_passwords(f"{kind}{text}".removesuffix(": "))
