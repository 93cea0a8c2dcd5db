"""Getting passwords to a launcher's jobs through the environment, so that no file holds them."""

import copy
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf, flag_override

from mnam.config.passwords import without_passwords
from mnam.errors import InputError
from mnam.sweeps.composing import swapped

VARIABLE = "MNAM_PRIVATE_SETTINGS"


class Courier:
    """Carries each node of a job's config that holds a password, such as `data`, in place of its overrides.

    Job n's nodes are `parcels[tickets[n]]`. Without a way to `compose` a job's config, it carries nothing.
    """

    def __init__(self, compose: Callable[[Sequence[str]], DictConfig] | None) -> None:
        self.compose = compose
        self.parcels: list[dict[str, Any]] = []
        self.tickets: list[int | None] = []

    def take(self, overrides: Sequence[str]) -> list[str]:
        """The next job's overrides, less those that the parcel stands in for."""
        parcel = _private_nodes(self.compose(overrides)) if self.compose else {}
        if parcel and parcel not in self.parcels:
            self.parcels.append(parcel)
        self.tickets.append(self.parcels.index(parcel) if parcel else None)
        return [text for text in overrides if not _sets_a_value_in(parcel, text)]

    @contextmanager
    def under_way(self, config: DictConfig) -> Iterator[DictConfig]:
        """Gives the launcher's config without passwords, and hides those in Hydra's store."""
        with ExitStack() as stack:
            if self.compose:
                config = _blanked(copy.deepcopy(config))
                with flag_override(config.hydra, "readonly", False):
                    config.hydra.overrides.task, config.hydra.job.override_dirname = [], ""
                if stored := ConfigStore.instance().repo.get("settings.yaml"):
                    stack.enter_context(swapped(stored, "node", _blanked(copy.deepcopy(stored.node))))
                os.environ[VARIABLE] = json.dumps(self.parcels)
                stack.callback(os.environ.pop, VARIABLE)
            yield config


def delivered(config: DictConfig, ticket: int | None) -> DictConfig:
    """A job's whole config. The one given goes back to the launcher, and is left without passwords."""
    if ticket is None:
        return config
    plain: Any = OmegaConf.to_container(config)
    _blanked(config)
    if VARIABLE not in os.environ:
        raise InputError(f"The job's passwords travel in {VARIABLE}, and the cluster did not pass that on.")
    return OmegaConf.create(plain | json.loads(os.environ[VARIABLE])[ticket])


def _private_nodes(config: DictConfig) -> dict[str, Any]:
    plain: Any = OmegaConf.to_container(config)
    nodes = {key: node for key, node in plain.items() if key not in ("hydra", "out")}
    return {key: nodes[key] for key, node in without_passwords(nodes).items() if node != nodes[key]}


def _blanked(config: DictConfig) -> DictConfig:
    with flag_override(config, ["readonly", "struct"], False):
        for key, node in without_passwords(_private_nodes(config)).items():
            config[key] = node
    return config


def _sets_a_value_in(nodes: dict[str, Any], override: str) -> bool:
    """The choice of a group's file, as in `data=mine`, sets none."""
    key, _, value = override.lstrip("+~").partition("=")
    name, is_inside, _ = key.partition(".")
    return name in nodes and bool(is_inside or value.startswith("{") or not isinstance(nodes[name], dict))
