"""A run's folder: claiming it, resuming it, and reading it back. Its files are listed in docs/formats.md."""

import hashlib
import json
import platform
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from mnam.config.passwords import one_line, without_passwords
from mnam.config.plain import from_plain, to_plain
from mnam.config.settings import RunSettings
from mnam.config.upgrade import upgraded_config
from mnam.errors import InputError
from mnam.io.digest import is_intact
from mnam.io.writing import replacing

FORMAT = 2
RECORD = "run.json"
SWEEP_RECORD = "sweep.json"
MODEL = "model.safetensors"
SEARCH = "search"
"""The verb in the record of a search's folder."""
PACKAGES = ("mnam", "torch", "pytorch-lightning", "numpy", "pandas", "scikit-learn", "hydra-core")
OUTPUTS = (
    *("config.yaml", "metrics.json", "predictions.csv", "explanations.csv", "history.csv", "by.csv"),
    *(MODEL, "curves.csv", "report.html", "curves.png", "training.png", "folds"),
)
"""All that a run may write besides its record, and so all that `overwrite` may delete."""
SEARCH_OUTPUTS = ("study.db", "trials.csv", "optimization_results.yaml", "tradeoff.png", "trials", "best")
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

    def record(self, name: str = RECORD) -> dict[str, Any]:
        """A JSON file's entries, with configs in today's form, or none if it is absent or not mnam's."""
        try:
            content = self.read(name)
        except (OSError, ValueError):
            return {}
        if not isinstance(content, dict):
            return {}
        jobs = content.get("jobs")
        for entry in (content, *(jobs.values() if isinstance(jobs, dict) else ())):
            if isinstance(entry, dict) and isinstance(entry.get("config"), dict):
                entry["config"] = upgraded_config(entry["config"])
        return content

    def note(self, **entries: Any) -> None:
        """Add to the run's record."""
        self.write(RECORD, self.read(RECORD) | entries)

    def jobs(self) -> list["Run"]:
        """The runs directly inside that a sweep or a search made."""
        names = ["best"] if self.record().get("verb") == SEARCH else self.record(SWEEP_RECORD).get("jobs", ())
        inside = self.path.iterdir() if names else ()
        return [
            Run(path) for path in inside if path.name in names and path.is_dir() and not path.is_symlink()
        ]

    @property
    def format(self) -> int | None:
        """That of the run, sweep or search in the folder."""
        return (self.record(SWEEP_RECORD) or self.record()).get("format")

    @property
    def is_winner(self) -> bool:
        path = self.path.resolve()
        return path.name == "best" and Run(path.parent).record().get("verb") == SEARCH

    @property
    def sweep(self) -> "Run | None":
        """The sweep or search that this is a job or a trial of."""
        path = self.path.resolve()
        is_trial = path.parent.name == "trials" and Run(path.parent.parent).record().get("verb") == SEARCH
        parent = Run(path.parent.parent if is_trial else path.parent)
        return (parent.sweep or parent) if is_trial or Run(path) in parent.jobs() else None


@contextmanager
def claim(
    verb: str, settings: RunSettings, data_hash: str, search: dict[str, Any] | None = None
) -> Iterator[Run]:
    """Hold the folder `settings.out` for this run, and record how the run ends.

    The same verb, settings and data continue what is there. Anything else is refused, unless `overwrite`.
    """
    settings = replace(settings, out=settings.out or dated_folder(verb))
    run = require_resumable(verb, settings, data_hash, search)
    with exclusive(run.path):
        if settings.overwrite:
            clear(run, strays=True)
        _refuse_other_run(run, verb, settings, data_hash, search)
        if not run.has(RECORD):
            versions = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
            record = {"format": FORMAT, "id": uuid.uuid4().hex, "verb": verb, "data_hash": data_hash}
            record |= {"versions": versions, "config": recorded(settings)}
            run.write(RECORD, record | ({"search": search} if search else {}))
        if not run.has("config.yaml"):
            run.write("config.yaml", recorded(settings))
        run.note(state="running", error=None)
        try:
            yield run
        except Exception as error:
            run.note(state="failed", error=one_line(error))
            raise
        outputs = [name for name in OUTPUTS if run.has(name)]
        run.note(state="finished", outputs=outputs, report=[settings.report, settings.report_rows])


def require_resumable(
    verb: str, settings: RunSettings, data_hash: str | None, search: dict[str, Any] | None = None
) -> Run:
    """Raise what `claim` would, without writing. A `data_hash` of None passes for any."""
    run = Run(Path(str(settings.out)).expanduser())
    require_usable(run, settings)
    if search and (in_the_way := [n for n in SEARCH_OUTPUTS if run.has(n) and n not in _own(run)]):
        raise InputError(f"'{run.path}' holds a '{in_the_way[0]}' that is not mnam's. Choose another out.")
    if not settings.overwrite:
        _refuse_other_run(run, verb, settings, data_hash, search)
    return run


def finished(verb: str, settings: RunSettings, data_hash: str) -> Run | None:
    """The run in `settings.out`, if nothing that these settings ask for is left to do."""
    if not settings.out or settings.overwrite:
        return None
    run = require_resumable(verb, settings, data_hash)
    record = run.record()
    is_done = (
        record.get("state") == "finished"
        and record.get("report") == [settings.report, settings.report_rows]
        and run.has(*record["outputs"])
        and all(map(is_intact, (*run.path.glob(MODEL), *run.path.glob(f"folds/*/{MODEL}"))))
        and (settings.logger.name == "csv" or record.get("logged") == recorded(settings)["logger"])
    )
    return run if is_done else None


def recorded(settings: RunSettings) -> dict[str, Any]:
    """The settings as they may be saved or uploaded."""
    return without_passwords(to_plain(settings))


@contextmanager
def exclusive(folder: Path, timeout: float = 0) -> Iterator[None]:
    """The system drops this lock when its process dies, so a killed run never blocks the next."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        raise InputError(
            f"Another mnam is at work in '{folder}'. Wait for it, or choose another out."
        ) from None
    try:
        yield
    finally:
        lock.release()


def wait_for(folder: Path) -> None:
    with exclusive(folder, timeout=-1):
        pass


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


def refusal(run: Run, reason: str) -> InputError:
    return InputError(f"'{run.path}' holds {reason}. Choose another out, or replace it with overwrite=true.")


def require_usable(run: Run, settings: RunSettings) -> None:
    """Refuse a folder in which a run could replace its own inputs."""
    if run.path.is_file():
        raise InputError(f"out='{run.path}' is a file. Give a folder.")
    folder = run.path.resolve()
    for option, given in (("run", settings.run), ("data.path", settings.data.path)):
        path = Path(given).expanduser().resolve() if given else None
        if path and (
            (option, path) == ("run", folder) or any(path.is_relative_to(folder / n) for n in _own(run))
        ):
            raise InputError(
                f"Writing to out='{run.path}' would replace {option}='{given}'. Choose another out."
            )
    for job in run.jobs() if settings.overwrite else ():
        require_usable(job, settings)


def clear(run: Run, strays: bool = False) -> None:
    """Remove what mnam wrote, and with `strays` any file in an output's way.

    The record goes last, so that a kill leaves no unowned results.
    """
    for job in run.jobs():
        with exclusive(job.path):
            clear(job)
        for name in (".lock", "log.txt"):
            (job.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            job.path.rmdir()
    for name in (*(_own(run) if strays or run.has(RECORD) else ()), SWEEP_RECORD, RECORD):
        if not (path := run.path / name).is_dir() or path.is_symlink():
            path.unlink(missing_ok=True)
        elif run.has(RECORD) and name != "best":
            shutil.rmtree(path)


def _own(run: Run) -> tuple[str, ...]:
    return OUTPUTS + SEARCH_OUTPUTS if run.record().get("verb") == SEARCH else OUTPUTS


def _refuse_other_run(
    run: Run, verb: str, settings: RunSettings, data_hash: str | None, search: dict[str, Any] | None
) -> None:
    if run.has(SWEEP_RECORD):
        raise refusal(run, "a sweep")
    if not run.has(RECORD):
        if in_the_way := list(filter(run.has, OUTPUTS)):
            raise refusal(run, f"a '{in_the_way[0]}' that is not from an mnam run")
        return
    try:
        record = run.record()
        changed = differences(recorded(from_plain(RunSettings, record["config"])), recorded(settings))
        changed += differences(record.get("search", {}), search or {}, "hydra.sweeper.")
        kind = "a search" if record["verb"] == SEARCH else f"a run of `mnam {record['verb']}`"
        reasons = {
            kind: record["verb"] != verb,
            f"a run with a different {', '.join(changed)}": bool(changed),
            "a run on different data, or with a different model": data_hash
            not in (None, record["data_hash"]),
        }
    except (ValueError, KeyError, TypeError):
        reasons = {f"a {RECORD} that this mnam cannot read": True}
    if reason := next((text for text, applies in reasons.items() if applies), None):
        raise refusal(run, reason)
