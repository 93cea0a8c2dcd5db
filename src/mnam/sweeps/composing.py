"""From a config that Hydra has composed to checked settings, and swapping globals for Hydra's sake."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from omegaconf import DictConfig, OmegaConf

from mnam.config.passwords import remember_passwords
from mnam.config.plain import from_plain
from mnam.config.settings import RunSettings
from mnam.errors import InputError


@contextmanager
def swapped(owner: object, name: str, value: object) -> Iterator[None]:
    """An attribute has this value for as long as the block runs."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def settings_of(config: DictConfig) -> RunSettings:
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    remember_passwords(plain)
    settings = from_plain(RunSettings, plain)
    if settings.logger.name == "wandb":
        require_wandb("wandb", "logger=wandb")
    return settings


def require_wandb(package: str, purpose: str) -> None:
    if not find_spec(package):
        raise InputError(f"{purpose} needs more packages: pip install wandb wandb-workspaces")
