"""A run's folder: claiming it, resuming it, and reading it back. Its files are listed in docs/formats.md.

A file is a run's only if the run's record lists it, which it does just before the file appears. Nothing else
is ever replaced or removed.
"""

import hashlib
import json
import os
import platform
import uuid
from collections.abc import Iterable, Iterator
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
from mnam.runs.outputs import LOG, MODEL, RECORD, SEARCH, SWEEP_RECORD, WINNER, implied, planned

FORMAT = 2
LOCK = ".lock"
PACKAGES = ("mnam", "torch", "pytorch-lightning", "numpy", "pandas", "scikit-learn", "hydra-core")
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

    @property
    def ledger(self) -> str | None:
        """The name of the record that makes this folder a run's or a sweep's, if it has one."""
        return next(filter(self._is_record, (SWEEP_RECORD, RECORD)), None)

    def _is_record(self, name: str) -> bool:
        keys = {"format", "id", "verb", "config" if name == RECORD else "jobs"}
        return not (self.path / name).is_symlink() and self.record(name).keys() >= keys

    def listed(self) -> list[str]:
        """The paths inside that the record calls its own. Some may not exist."""
        if not (ledger := self.ledger):
            return []
        if "written" in (record := self.record(ledger)):
            return [x for x in record["written"] if not Path(x).anchor and ".." not in Path(x).parts]
        if ledger == SWEEP_RECORD:
            return [f"{job.path.name}/{LOG}" for job in self.jobs() if record.get("kind") == "grid"]
        try:
            settings = from_plain(RunSettings, record["config"])
        except (ValueError, TypeError, AttributeError):
            return ["config.yaml"]
        # A later command may have asked for the report.
        later = bool(record.get("report", [False])[0]) or "report.html" in record.get("outputs", ())
        return implied(record, replace(settings, report=settings.report or later), self.path)

    def written(self) -> list[str]:
        """The listed files that are there. mnam makes no links, so a link or what is behind it is not one."""
        return [name for name in self.listed() if (self.path / name).is_file() and not self._detour(name)]

    def files(self) -> set[Path]:
        """All that `clear` removes."""
        own = {self.path / name for name in (*self.written(), *filter(None, [self.ledger]))}
        return own.union(*(job.files() for job in self.own_jobs()))

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would replace, or write through, anything that is not a run's."""
        files, lock = self.files(), self.path / LOCK
        if lock.is_symlink() or (not self.ledger and lock.exists() and lock.stat().st_size):
            raise _in_the_way(lock)
        for name in (RECORD, SWEEP_RECORD):
            if os.path.lexists(self.path / name) and not self._is_record(name):
                raise _in_the_way(self.path / name)
        for name in names:
            if detour := self._detour(name):
                raise _in_the_way(detour)
            if (path := self.path / name).exists() and path not in files:
                raise _in_the_way(path)

    def reserve(self, *names: str) -> None:
        """List files that are about to be written. Only the process that holds the folder may call this."""
        if not (ledger := self.ledger):
            raise InputError(f"The record in '{self.path}' was removed while mnam was at work there.")
        listed = self.listed()
        for name in names:
            if self._detour(name) or (name not in listed and (self.path / name).exists()):
                raise _in_the_way(self._detour(name) or self.path / name)
        self.write(ledger, self.read(ledger) | {"written": list(dict.fromkeys([*listed, *names]))})

    def output(self, name: str) -> Path:
        """Where to write one of the run's files, now."""
        self.reserve(name)
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_output(self, name: str, content: Any) -> None:
        self.reserve(name)
        self.write(name, content)

    def _detour(self, name: str) -> Path | None:
        """A link on the way to this file, or a file where it needs a folder."""
        parents = [self.path / parent for parent in Path(name).parents[:-1]]
        blocked = (path for path in parents if path.exists() and not path.is_dir())
        return next(filter(Path.is_symlink, [*parents, self.path / name]), None) or next(blocked, None)

    def own_jobs(self) -> list["Run"]:
        """The `jobs`, less a `best` that is not yet this search's."""
        is_sweep = self.ledger == SWEEP_RECORD
        return self.jobs() if is_sweep or WINNER[0] in self.listed() else []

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
            clear(run)
        _refuse_other_run(run, verb, settings, data_hash, search)
        if not run.has(RECORD):
            versions = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
            record = {"format": FORMAT, "id": uuid.uuid4().hex, "verb": verb, "data_hash": data_hash}
            record |= {"versions": versions, "config": recorded(settings), "written": []}
            run.write(RECORD, record | ({"search": search} if search else {}))
        run.reserve()
        if not run.has("config.yaml"):
            run.write_output("config.yaml", recorded(settings))
        run.note(state="running", error=None)
        try:
            yield run
        except Exception as error:
            run.note(state="failed", error=one_line(error))
            raise
        written, report = run.written(), [settings.report, settings.report_rows]
        outputs = list(dict.fromkeys(name.partition("/")[0] for name in written))
        run.note(state="finished", written=written, outputs=outputs, report=report)


def require_resumable(
    verb: str, settings: RunSettings, data_hash: str | None, search: dict[str, Any] | None = None
) -> Run:
    """Raise what `claim` would, without writing. A `data_hash` of None passes for any."""
    run = Run(Path(str(settings.out)).expanduser())
    require_usable(run, settings)
    run.require_free(planned(verb, settings, search))
    if not settings.overwrite:
        _refuse_other_run(run, verb, settings, data_hash, search)
    return run


def finished(verb: str, settings: RunSettings, data_hash: str) -> Run | None:
    """The run in `settings.out`, if nothing that these settings ask for is left to do."""
    if not settings.out or settings.overwrite:
        return None
    run = Run(Path(settings.out).expanduser())
    record = run.record()
    is_done = (
        record.get("state") == "finished"
        and record.get("report") == [settings.report, settings.report_rows]
        and run.has(*record["outputs"])
        and all(map(is_intact, (run.path / name for name in run.written() if Path(name).name == MODEL)))
        and (settings.logger.name == "csv" or record.get("logged") == recorded(settings)["logger"])
    )
    if not is_done:
        require_resumable(verb, settings, data_hash)
        return None
    _refuse_other_run(run, verb, settings, data_hash, None)
    return run


def recorded(settings: RunSettings) -> dict[str, Any]:
    """The settings as they may be saved or uploaded."""
    return without_passwords(to_plain(settings))


@contextmanager
def exclusive(folder: Path, timeout: float = 0) -> Iterator[None]:
    """The system drops this lock when its process dies, so a killed run never blocks the next."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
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
    inputs = {"run": settings.run, "data.path": settings.data.path}
    paths = {option: Path(given).expanduser().resolve() for option, given in inputs.items() if given}
    folder = run.path.resolve()
    for option, path in paths.items():
        if path.is_relative_to(folder) and (
            (option, path) == ("run", folder) or {path, path / MODEL} & Run(folder).files()
        ):
            raise InputError(
                f"Writing to out='{run.path}' would replace {option}='{inputs[option]}'. Choose another out."
            )


def clear(run: Run) -> None:
    """Remove what the record lists, here and in its jobs, and the folders that this leaves empty.

    The record goes last, so that a kill leaves no unowned results.
    """
    if not (ledger := run.ledger):
        return
    names, jobs = run.listed(), run.own_jobs()
    for job in jobs:
        if job.ledger:
            with exclusive(job.path):
                clear(job)
        if (lock := job.path / LOCK).is_file() and not lock.is_symlink() and not lock.stat().st_size:
            lock.unlink()
    for name in run.written():
        # A job's record has gone with the job, unless something else has taken its place.
        if Path(name).name != RECORD:
            (run.path / name).unlink()
    folders = {run.path / parent for name in names for parent in Path(name).parents[:-1]}
    for folder in sorted(folders | {job.path for job in jobs}, reverse=True):
        if folder.resolve() == run.path.resolve() / folder.relative_to(run.path):
            with suppress(OSError):
                folder.rmdir()
    (run.path / ledger).unlink()


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"'{path}' is in the way, and is not from an mnam run, so not even overwrite=true replaces it. "
        "Move it, or choose another out."
    )


def _refuse_other_run(
    run: Run, verb: str, settings: RunSettings, data_hash: str | None, search: dict[str, Any] | None
) -> None:
    if run.has(SWEEP_RECORD):
        raise refusal(run, "a sweep")
    if not run.has(RECORD):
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
