"""A researcher's own loader, network, gate, penalty or regressor, named by `_target_` in a config."""

import pkgutil
from dataclasses import dataclass, field
from typing import Any

from mnam.errors import InputError


@dataclass(frozen=True)
class Plugin:
    """A dotted path to a class or function, and the keyword arguments written beside it."""

    path: str
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.resolve()(*args, **kwargs, **self.options)

    def resolve(self) -> Any:
        try:
            return pkgutil.resolve_name(self.path)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"Cannot import _target_ '{self.path}': {error}. Is it on PYTHONPATH?"
            ) from error
