"""A sweep's folder: which subfolder each cell has, and whether the sweep may continue there."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mnam.config.passwords import one_line
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.io.console import say
from mnam.runs.comparison import read_rows
from mnam.runs.comparison_formats import USUAL_METRICS, Comparison
from mnam.runs.folder import (
    FORMAT,
    Run,
    clear,
    differences,
    exclusive,
    recorded,
    refusal,
    require_usable,
)
from mnam.runs.loading import load_table
from mnam.runs.outputs import RECORD, SWEEP_RECORD
from mnam.sweeps.combinations import Cell
from mnam.sweeps.launching import Job


@dataclass(frozen=True)
class Placed:
    """A cell with its folder. `error` says why its table could not be loaded."""

    cell: Cell
    folder: Path
    data_hash: str | None
    error: str | None

    @property
    def settings(self) -> RunSettings:
        return replace(self.cell.settings, out=str(self.folder))

    @property
    def job(self) -> Job:
        return Job(self.cell.overrides, self.folder, self.folder.name)


class SweepFolder:
    """Reads what is in `root` and places the cells. It writes nothing before `held`."""

    def __init__(self, root: Path, verb: str, kind: str, cells: list[Cell]) -> None:
        self.run, self.settings = Run(root), cells[0].settings
        for cell in cells:
            require_usable(self.run, cell.settings)
        self.run.require_free(())
        fresh: dict[str, Any] = {"format": FORMAT, "id": uuid.uuid4().hex, "verb": verb, "kind": kind}
        fresh |= {"keys": [], "jobs": {}}
        self.record = fresh if self.settings.overwrite else self._existing(fresh)
        self.record["keys"] = sorted({*self.record["keys"], *cells[0].swept})
        # A lone search keeps its files at the top.
        self.is_flat = kind == "search" and not self.record["keys"]
        if self.run.has(RECORD) and not (self.is_flat or self.settings.overwrite):
            raise refusal(self.run, "a single run or search")
        tables = _tables(cells, verb)
        self.placed = [
            Placed(cell, self._folder(cell), data_hash, error)
            for cell, (data_hash, error) in zip(cells, tables, strict=True)
        ]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder and list the jobs, so that a table can show those that never ran."""
        if self.is_flat:
            yield
            return
        with exclusive(self.run.path):
            if self.settings.overwrite:
                clear(self.run)
                for placed in self.placed:
                    if not placed.error:
                        clear(Run(placed.folder))
            for placed in self.placed:
                entry = {"config": recorded(placed.settings), "data_hash": placed.data_hash}
                self.record["jobs"][placed.folder.name] = entry | {"error": placed.error}
            self._save()
            yield

    def conclude(self, errors: dict[Path, str]) -> None:
        """Record why jobs failed."""
        errors = errors | {placed.folder: placed.error for placed in self.placed if placed.error}
        for folder, error in errors.items():
            self.record["jobs"][folder.name]["error"] = error
        if errors:
            self._save()

    def require_free(self, names: Iterable[str] = ()) -> None:
        """Refuse if a job's folder, or one of these files in it, is someone else's."""
        if not self.is_flat:
            self.run.require_free(f"{placed.folder.name}/{name}" for placed in self.placed for name in names)
            for placed in self.placed:
                if placed.folder.is_symlink() or placed.folder.is_file():
                    self.run.require_free([placed.folder.name])

    def _save(self) -> None:
        self.run.write(SWEEP_RECORD, self.record | {"written": self.run.listed()})

    def require_success(self) -> None:
        names = [] if self.is_flat else dict.fromkeys(placed.folder.name for placed in self.placed)
        if failed := [(name, error) for name in names if (error := self.record["jobs"][name]["error"])]:
            raise InputError(
                f"{len(failed)} of {len(names)} jobs failed, and the same command tries them again. "
                f"The first was {failed[0][0]}: {failed[0][1]}"
            )

    def _existing(self, fresh: dict[str, Any]) -> dict[str, Any]:
        if not self.run.has(SWEEP_RECORD):
            return fresh
        if not (record := self.run.record(SWEEP_RECORD)).keys() >= fresh.keys():
            raise refusal(self.run, f"a {SWEEP_RECORD} that this mnam cannot read")
        if (record["verb"], record["kind"]) != (fresh["verb"], fresh["kind"]):
            raise refusal(self.run, f"a {record['kind']} of `mnam {record['verb']}`")
        return record

    def _folder(self, cell: Cell) -> Path:
        """A job keeps its folder when the sweep gains a list, such as of seeds."""
        if self.is_flat:
            return self.run.path
        name, config, jobs = cell.name(self.record["keys"]), recorded(cell.settings), self.record["jobs"]
        same = (
            old
            for old, job in jobs.items()
            if not differences(job["config"], config) and job["config"]["run"] == config["run"]
            if job["config"]["data"] == config["data"]
        )
        return self.run.path / (name if name in jobs else next(same, name))


def show_comparison(root: Path, fold: int | None = None) -> None:
    say("")
    Comparison(read_rows([root], fold=fold), list(USUAL_METRICS), {}).show()


def say_how_to_sync(root: Path) -> None:
    if any((root / "wandb").glob("offline-run-*")):
        from mnam.runs.wandb_runs import sync_hint

        say(sync_hint(root))


def _tables(cells: list[Cell], verb: str) -> list[tuple[str | None, str | None]]:
    """Each cell's data hash, or its error. Each table is loaded once, and one of them must load."""
    if verb == "predict":
        return [(None, None)] * len(cells)
    found: dict[str, tuple[str | None, str | None]] = {}
    keys = [repr((cell.settings.data, cell.settings.by)) for cell in cells]
    for key, cell in zip(keys, cells, strict=True):
        if key not in found:
            try:
                found[key] = load_table(cell.settings)[1], None
            except Exception as error:
                found[key] = None, one_line(error)
    if all(error for _, error in found.values()):
        raise InputError(found[keys[0]][1])
    return [found[key] for key in keys]
