"""A sweep's arguments as cells: one checked set of settings for each combination of the lists."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from mnam.config.arguments import quote, unquoted
from mnam.config.passwords import without_passwords
from mnam.config.plain import flattened
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.sweeps.launching import Launcher

LONGEST_NAME = 100


@dataclass(frozen=True)
class Cell:
    """`values` has the text of every override by key, and `swept` the keys that were lists."""

    overrides: tuple[str, ...]
    values: dict[str, str]
    swept: tuple[str, ...]
    settings: RunSettings

    def name(self, keys: Iterable[str]) -> str:
        """A folder name such as `k=2,model=mnam`. Where text had to change, a hash keeps it distinct."""
        pairs = {key: unquoted(self.values[key]) for key in sorted(keys) if key in self.values}
        exact = ",".join(f"{key}={value}" for key, value in without_passwords(pairs).items()) or "job"
        safe = re.sub(r"[^A-Za-z0-9_=,.+-]+", "_", exact)[:LONGEST_NAME].rstrip(".")
        # Some file systems take names that differ only in case for one name.
        return safe if safe.lower() == exact else f"{safe}-{hashlib.sha256(exact.encode()).hexdigest()[:8]}"


def written_out(params: dict[str, Any] | None) -> list[str]:
    """`hydra.sweeper.params` as overrides. A null leaves its key out."""
    return [f"{key}={value}" for key, value in flattened(params or {}).items() if value is not None]


def parse(arguments: list[str], launcher: Launcher) -> dict[str, Override]:
    """The last override of each key."""
    parser = OverridesParser.create(config_loader=launcher.context.config_loader)
    return {o.get_key_element().lstrip("+"): o for o in parser.parse_overrides(arguments)}


def expand(overrides: dict[str, Override], launcher: Launcher) -> list[Cell]:
    overrides = {key: override for key, override in overrides.items() if key != "out"}
    swept = tuple(key for key, override in overrides.items() if override.is_sweep_override())
    cells = []
    for values in product(*map(_values, overrides.values())):
        lines = tuple(
            f"{override.get_key_element()}={value}"
            if override.is_sweep_override()
            else str(override.input_line)
            for override, value in zip(overrides.values(), values, strict=True)
        )
        settings = launcher.settings([*lines, f"out={quote(str(launcher.root))}"])
        cells.append(Cell(lines, dict(zip(overrides, values, strict=True)), swept, settings))
    return cells


def _values(override: Override) -> list[str]:
    if not override.is_sweep_override():
        return [override.get_value_element_as_str()]
    if not override.is_discrete_sweep():
        raise InputError(
            f"A grid cannot list the values of {override.input_line}. "
            "Give a list, or search it with hydra/sweeper=optuna."
        )
    if not (values := list(dict.fromkeys(override.sweep_string_iterator()))):
        raise InputError(f"{override.input_line} has no values.")
    return values
