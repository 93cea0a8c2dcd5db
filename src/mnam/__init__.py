"""Neural additive models and their mixtures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mnam.errors import InputError
    from mnam.estimators import MNAMRegressor, load

__all__ = ["InputError", "MNAMRegressor", "load"]


def __getattr__(name: str) -> Any:
    # Lazily, so that the command line starts without torch or scikit-learn.
    if name in __all__:
        return getattr(import_module("mnam.errors" if name == "InputError" else "mnam.estimators"), name)
    raise AttributeError(f"module 'mnam' has no attribute '{name}'")
