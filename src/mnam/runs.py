"""A run's folder: claiming it, resuming it, and reading it back. Its files are listed in docs/formats.md."""

import hashlib
import json
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from mnam.config import from_plain, to_plain
from mnam.data.writing import replacing
from mnam.errors import InputError
from mnam.settings import RunSettings

FORMAT = 1
RECORD = "run.json"
PACKAGES = ("mnam", "torch", "pytorch-lightning", "numpy", "pandas", "scikit-learn", "hydra-core")
OUTPUTS = (
    *("config.yaml", "metrics.json", "predictions.csv", "explanations.csv", "history.csv", "by.csv"),
    *("model.safetensors", "curves.csv", "report.html", "curves.png", "training.png", "folds", "figures"),
)
"""All that a run may write besides its record, and so all that `overwrite` may delete."""
INCIDENTAL = ("out", "overwrite", "run", "logger", "report", "report_rows", "data.path", "trainer.name")
"""Settings that do not change a result, given the same data."""


@dataclass(frozen=True)
class Run:
    path: Path

    def read(self, name: str) -> Any:
        return json.loads((self.path / name).read_text(encoding="utf-8"))

    def write(self, name: str, content: Any) -> None:
        """As JSON, or as YAML if the name says so."""
        is_yaml = name.endswith(".yaml")
        text = (
            yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
            if is_yaml
            else json.dumps(content, indent=1)
        )
        with replacing(self.path / name) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def has(self, *names: str) -> bool:
        return all((self.path / name).exists() for name in names)

    def note(self, **entries: Any) -> None:
        """Add to the run's record."""
        self.write(RECORD, self.read(RECORD) | entries)


@contextmanager
def claim(verb: str, settings: RunSettings, data_hash: str) -> Iterator[Run]:
    """Hold the folder `settings.out` for this run, and record how the run ends.

    The same verb, settings and data continue what is there. Anything else is refused, unless `overwrite`.
    """
    run = Run(Path(settings.out or dated_folder(verb)).expanduser())
    if run.path.is_file():
        raise InputError(f"out='{run.path}' is a file. Give a folder.")
    _refuse_own_inputs(run, settings)
    if not settings.overwrite:
        _refuse_other_run(run, verb, settings, data_hash)
    with exclusive(run.path):
        if settings.overwrite:
            _clear(run)
        _refuse_other_run(run, verb, settings, data_hash)
        if not run.has(RECORD):
            versions = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
            record = {"format": FORMAT, "verb": verb, "data_hash": data_hash, "versions": versions}
            run.write(RECORD, record | {"config": to_plain(settings)})
        if not run.has("config.yaml"):
            run.write("config.yaml", to_plain(settings))
        run.note(state="running", error=None)
        try:
            yield run
        except Exception as error:
            run.note(state="failed", error=str(error) or type(error).__name__)
            raise
        run.note(state="finished")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The system drops this lock when its process dies, so a killed run never blocks the next."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another mnam is at work in '{folder}'. Wait for it, or choose another out."
        ) from None
    try:
        yield
    finally:
        lock.release()


def dated_folder(verb: str) -> str:
    return f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S.%f}"[:-3] + f"_{verb}"


def fingerprint(*parts: Any) -> str:
    """A hash of tables, arrays and bytes, by their names and values."""
    digest = hashlib.sha256()
    for part in parts:
        if part is None or isinstance(part, bytes):
            digest.update(part or b"\0")
        else:
            frame = pd.DataFrame(part)
            digest.update(repr(list(frame.columns)).encode())
            digest.update(
                pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes() if frame.size else b""
            )
    return digest.hexdigest()


def differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> list[str]:
    """The dotted keys, other than incidental ones, on which two configs disagree."""
    found = []
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if f"{prefix}{key}" in INCIDENTAL or before == after:
            continue
        are_nodes = isinstance(before, dict) and isinstance(after, dict)
        found += differences(before, after, f"{prefix}{key}.") if are_nodes else [f"{prefix}{key}"]  # type: ignore[arg-type]
    return found


def _refuse_other_run(run: Run, verb: str, settings: RunSettings, data_hash: str) -> None:
    if not run.has(RECORD):
        in_the_way = [name for name in OUTPUTS if run.has(name)]
        reason = f"a '{in_the_way[0]}' that is not from an mnam run" if in_the_way else None
    else:
        try:
            record = run.read(RECORD)
            changed = differences(to_plain(from_plain(RunSettings, record["config"])), to_plain(settings))
            reasons = {
                f"a run of `mnam {record['verb']}`": record["verb"] != verb,
                f"a run with a different {', '.join(changed)}": bool(changed),
                "a run on different data, or with a different model": record["data_hash"] != data_hash,
            }
            reason = next((text for text, applies in reasons.items() if applies), None)
        except (ValueError, KeyError, TypeError):
            reason = f"a {RECORD} that this mnam cannot read"
    if reason:
        raise InputError(
            f"'{run.path}' holds {reason}. Choose another out, or replace it with overwrite=true."
        )


def _refuse_own_inputs(run: Run, settings: RunSettings) -> None:
    folder = run.path.resolve()
    for option, given in (("run", settings.run), ("data.path", settings.data.path)):
        path = Path(given).expanduser().resolve() if given else None
        if path and (
            (option, path) == ("run", folder) or any(path.is_relative_to(folder / name) for name in OUTPUTS)
        ):
            raise InputError(
                f"Writing to out='{run.path}' would replace {option}='{given}'. Choose another out."
            )


def _clear(run: Run) -> None:
    """Folders go only if a run made them. The record goes last, so that a kill leaves no unowned results."""
    for name in (*OUTPUTS, RECORD):
        if not (path := run.path / name).is_dir():
            path.unlink(missing_ok=True)
        elif run.has(RECORD):
            shutil.rmtree(path)
