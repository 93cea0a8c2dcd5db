"""Running `mnam` for these experiments. Finished runs are kept, so each script resumes."""

import io
import json
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnam import MNAMRegressor, load
from mnam.cli.main import main

PENALTY = "regularizer=concurvity"
QUICK = ("members=2", "steps=8", "folds=2")


@dataclass(frozen=True)
class Bench:
    runs: Path
    results: Path
    quick: bool

    def evaluate(self, name: str, *overrides: str) -> tuple[dict[str, float], MNAMRegressor]:
        """The glass box's mean metrics with the time to fit, and fold 0's model."""
        out = self._run("evaluate", name, *overrides, *["data.rows=300"] * self.quick)
        metrics: dict[str, Any] = json.loads((out / "metrics.json").read_text())
        means = {metric: values["mean"] for metric, values in metrics["glassbox"].items() if values}
        return means | {"seconds": metrics["fit_seconds"]}, load(out / "folds/0")

    def fit(self, name: str, *overrides: str) -> MNAMRegressor:
        return load(self._run("fit", name, *overrides))

    def _run(self, verb: str, name: str, *overrides: str) -> Path:
        out = self.runs / name
        with redirect_stdout(io.StringIO()):
            status = main([verb, *overrides, *QUICK * self.quick, "report=false", f"out={out}"])
        return sys.exit(status) if status else out
