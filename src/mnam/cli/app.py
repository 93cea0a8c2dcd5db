"""Running a verb as a Hydra app. The verb gets checked settings, and none of Hydra's types."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from mnam.config.arguments import escaped, protect, unquoted
from mnam.config.plain import from_plain, to_plain, unknown_key
from mnam.config.settings import RunSettings
from mnam.config.upgrade import format_1_settings, upgraded_config
from mnam.errors import InputError, suggest
from mnam.runs.folder import Run, dated_folder
from mnam.sweeps.composing import settings_of, swapped

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
"""A wheel carries the configs inside the package. A checkout has them at its top."""


@dataclass
class Task:
    """What Hydra calls. mnam's own sweepers read only `verb` and `run`, and launch tasks of their own."""

    verb: str
    composed: list[DictConfig] = field(default_factory=list)

    @property
    def run(self) -> Callable[[RunSettings], None]:
        return partial(run_verb, self.verb)

    def __call__(self, config: DictConfig) -> None:
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            config.out = escaped(HydraConfig.get().runtime.output_dir)
            self.run(settings_of(config))
        else:
            # A single job runs after Hydra has returned, so that Hydra adds nothing to its errors.
            self.composed.append(config)


def run_app(verb: str, arguments: list[str]) -> None:
    given = {key.lstrip("+"): unquoted(value) for key, _, value in (a.partition("=") for a in arguments)}
    base = _base_config(given)
    ConfigStore.instance().store("settings", _without_interpolation(base))
    is_search = given.get("search", "none") != "none" or given.get("hydra/sweeper") == "optuna"
    multirun = is_search or "-m" in given or "--multirun" in given
    rest = [protect(a, multirun) for a in arguments if not re.match(r"-m$|--multirun$|config=", a)]
    flags = ["-m"] if multirun and not given.keys() & {"--cfg", "-c", "--info", "-i"} else []
    if flags and "out" not in given:
        rest.append(f"out={dated_folder('sweep')}")
    task = Task(verb)
    app = hydra.main(str(CONF), "config", version_base="1.3")(task)
    # Hydra reads only sys.argv, and without this variable it prints an error's traceback and exits.
    with (
        swapped(sys, "argv", [f"mnam {verb}", *flags, *_ordered([*_implied(verb, given), *rest])]),
        _full_errors(),
    ):
        try:
            app()
            for config in task.composed:
                task.run(settings_of(config))
        except (HydraException, OmegaConfBaseException) as error:
            raise _in_one_line(error, base) from None


def run_verb(verb: str, settings: RunSettings) -> None:
    import_module(f"mnam.cli.{verb}").run(settings)


@contextmanager
def _full_errors() -> Iterator[None]:
    before = os.environ.get("HYDRA_FULL_ERROR")
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        yield
    finally:
        del os.environ["HYDRA_FULL_ERROR"]
        os.environ.update({} if before is None else {"HYDRA_FULL_ERROR": before})


def _base_config(given: dict[str, str]) -> dict[str, Any]:
    """The defaults, or a saved config less the nodes that the command line chooses afresh."""
    defaults = to_plain(RunSettings())
    is_continued = "out" in given and given.get("overwrite", "").lower() != "true"
    if is_continued and Run(Path(given["out"]).expanduser()).format == 1:
        # The command that began this folder's work continues it, with the model that it meant then.
        defaults |= format_1_settings()
    if "config" not in given:
        return defaults
    path = Path(given["config"]).expanduser()
    try:
        saved = yaml.safe_load((path / "config.yaml" if path.is_dir() else path).read_bytes())
    except yaml.YAMLError:
        saved = None
    if not isinstance(saved, dict):
        raise InputError(f"config='{path}' is not a YAML file of settings.")
    saved = to_plain(from_plain(RunSettings, upgraded_config(saved)))
    return saved | {key: defaults[key] for key in ("out", "overwrite", *given) if key in defaults}


def _implied(verb: str, given: dict[str, str]) -> list[str]:
    if "data" in given:
        return []
    if "config" in given:
        return ["~data"]
    return ["data=file"] if verb == "predict" or ("data.path" in given and "experiment" not in given) else []


def _ordered(arguments: list[str]) -> list[str]:
    """Overrides in one run and flags after them, which is the only order that Hydra's parser takes."""
    overrides = [a for a in arguments if re.match(r"~|[^-=][^=]*=", a)]
    return [*overrides, *(a for a in arguments if a not in overrides)]


def _without_interpolation(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_interpolation(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_interpolation(item) for item in value]
    return escaped(value) if isinstance(value, str) else value


def _in_one_line(error: Exception, base: dict[str, Any]) -> InputError:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and re.search(
        r"launcher/(joblib|submitit_slurm|submitit_local)$", error.missing_cfg_file or ""
    ):
        return InputError("Launchers need: pip install hydra-joblib-launcher hydra-submitit-launcher")
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        choices = ", ".join(error.options)
        return InputError(
            f"{group}={choice} is not valid.{suggest(choice, error.options)} The choices are: {choices}."
        )
    if isinstance(error, OverrideParseException):
        return InputError(
            f"Cannot read '{error.override}'. Write key=value, with quotes around a value with spaces."
        )
    if match := re.match(r"Could not override '([^']+)'", message):
        if match[1].startswith("hydra"):
            return InputError(
                f"There is no setting '{match[1]}' with this search and launcher. `--cfg hydra` lists theirs."
            )
        node = base.get(match[1].rpartition(".")[0])
        return unknown_key(
            match[1], list(node) if isinstance(node, dict) else [*base, "experiment", "search", "config"]
        )
    if match := re.match(r"Ambiguous value for argument '(.+)'", message):
        return InputError(f"{match[1]} lists several values. Add -m to run each of them.")
    return InputError(message.splitlines()[0] if message else repr(error))
