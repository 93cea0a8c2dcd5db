"""What every script shares: finding the data, running `mnam`, and reading the run folders back."""

import io
import json
import os
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from mnam import InputError, MNAMRegressor, load
from mnam.cli.main import main
from mnam.config.settings import DataSettings
from mnam.datasets.named import load_frame

PUBLISHED = yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes())
DATASETS = tuple(PUBLISHED["datasets"])
SETTINGS = {"paper": "paper's settings", "defaults": "our defaults"}
MODELS = ("nam", "pnam", "mnam", "auto", "linear", "ebm", "gbt")
STAND_IN = "-stand-in"
_SURVEY = ("psam_p06.*", "acs_*_sample.*")
FILES = {
    "fico": ("heloc_dataset_v1.*",),
    "mimic": ("mimic3", "mimic3_demo"),
    "bike": ("citibike_new_york*", "citibike_jersey_city*"),
    "acs_income": _SURVEY,
    "acs_travel": _SURVEY,
}
"""In a data folder: the name of the paper's file, then that of a stand-in with the same layout."""
QUICK = ("data.rows=200", "members=2", "steps=8", "folds=2")
QUICK_BOOSTERS = {
    "ebm": ["+model.options={outer_bags:1,max_rounds:2,interactions:0,n_jobs:1}", "model.grid=1"],
    "gbt": ["+model.options={max_iter:5}"],
}
OVERWRITE = "overwrite=true"
INTERRUPTED = 130


@dataclass(frozen=True)
class Source:
    """One table. The runs on a stand-in are kept under a name of their own."""

    dataset: str
    path: Path | None = None
    is_stand_in: bool = False

    @property
    def name(self) -> str:
        return self.dataset + STAND_IN * self.is_stand_in

    @property
    def title(self) -> str:
        return PUBLISHED["datasets"][self.dataset]["title"] + " stand-in" * self.is_stand_in

    @property
    def k(self) -> int:
        return PUBLISHED["table5"][self.dataset]["k"]

    @property
    def folds(self) -> int:
        return PUBLISHED["datasets"][self.dataset]["folds"]

    def frame(self) -> pd.DataFrame:
        return load_frame(DataSettings(self.dataset, str(self.path) if self.path else None))

    def overrides(self, settings: str) -> list[str]:
        """Both kinds of settings have the paper's folds and Table 5's k."""
        path = [f"data.path={self.path}"] if self.path else []
        if settings == "paper":
            return [f"experiment=paper_{self.dataset}", *path]
        return [f"data={self.dataset}", *path, f"folds={self.folds}", f"k={self.k}"]


@dataclass(frozen=True)
class Runner:
    """`datasets`, `settings` and `models` say what to run. A table shows whatever is in `runs`."""

    runs: Path
    results: Path
    data: Path | None
    datasets: tuple[str, ...]
    settings: tuple[str, ...]
    models: tuple[str, ...]
    quick: bool
    trials: int
    overrides: tuple[str, ...]
    absent: set[str] = field(default_factory=set)

    def sources(self, *wanted: str) -> Iterator[Source]:
        """The chosen data sets that can be loaded. The others are noted in `absent`."""
        for dataset in self.datasets:
            if dataset in (wanted or DATASETS) and dataset not in self.absent:
                try:
                    source = self._find(dataset)
                    source.frame()
                except InputError as error:
                    print(f"{dataset} is absent. {error}")
                    self.absent.add(dataset)
                else:
                    yield source

    def jobs(self) -> list[tuple[Source, str]]:
        return [(source, settings) for source in self.sources() for settings in self.settings]

    def folder(self, source: Source, settings: str, job: str) -> Path:
        # With one mode MNAM is pNAM, and one run serves for both.
        return self.runs / settings / source.name / ("pnam" if job == "mnam" and source.k == 1 else job)

    def evaluate(self, source: Source, settings: str, model: str) -> None:
        """Cross-validate a model, or with "auto", an MNAM that chooses its own k."""
        out = self.folder(source, settings, model)
        own = "k=auto" if model == "auto" else f"model={out.name}"
        small = QUICK_BOOSTERS.get(model, []) if self.quick else []
        if model in self.models:
            self.mnam(["evaluate", *source.overrides(settings), own, *small], out)

    def timed_fit(self, overrides: list[str], out: Path) -> None:
        """Fit once, and keep the time beside the model. Training that diverges is a result too."""
        wall, cpu = time.perf_counter(), _processor_seconds()
        try:
            self.mnam(["fit", *overrides, "report=false"], out)
        except InputError as error:
            if "diverged" not in str(error):
                raise
        if OVERWRITE in self.overrides or not (out / "seconds.json").exists():
            seconds = {"wall": time.perf_counter() - wall, "cpu": _processor_seconds() - cpu}
            (out / "seconds.json").write_text(json.dumps(seconds))

    def readable(self, name: str, overrides: list[str]) -> MNAMRegressor:
        """A figure's model: the paper's Gaussian modes with our defaults, which give a glass box."""
        self.mnam(["fit", *overrides, "family=gaussian", "report=false"], out := self.runs / "figures" / name)
        return load(out)

    def mnam(self, arguments: list[str], out: Path) -> None:
        """Run the command in this process, which saves seconds of imports a job. A finished run is kept."""
        changes = [*QUICK * self.quick, *self.overrides]
        command = [*{word.partition("=")[0]: word for word in (*arguments, *changes)}.values(), f"out={out}"]
        print("mnam", *command, flush=True)
        with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
            status = main(command)
        if status == INTERRUPTED:
            raise KeyboardInterrupt
        if status:
            raise InputError(errors.getvalue().strip().splitlines()[-1].removeprefix("mnam: "))
        (out / "changes.json").write_text(json.dumps([word for word in changes if word != OVERWRITE]))

    def _find(self, dataset: str) -> Source:
        """With a data folder, nothing is downloaded."""
        if self.data is None or dataset not in FILES:
            return Source(dataset)
        for is_stand_in, pattern in enumerate(FILES[dataset]):
            if found := sorted(self.data.glob(pattern)):
                return Source(dataset, found[0], bool(is_stand_in))
        raise InputError(f"'{self.data}' has no {' or '.join(FILES[dataset])}.")


def _processor_seconds() -> float:
    """With those of the processes that training forked."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def read(path: Path) -> Any:
    """A run's JSON or YAML file, or None if the run has not got that far."""
    if not path.exists():
        return None
    return (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_bytes())
