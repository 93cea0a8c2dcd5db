"""Full-size checks of accuracy. Each prints its figures; `make verify DATA=FOLDER` adds the real files."""

import json
import os
from pathlib import Path

import pytest

from mnam.cli.main import main


@pytest.fixture
def scores(tmp_path, capsys):
    """Run `mnam evaluate`, and return the mean of each metric, by predictor."""

    def evaluate(*arguments):
        before = capsys.readouterr().out
        assert main(["evaluate", "report=false", f"out={tmp_path}", "overwrite=true", *arguments]) == 0
        capsys.readouterr()
        metrics = json.loads((tmp_path / "metrics.json").read_text())
        found = {
            predictor: {name: metric and metric["mean"] for name, metric in metrics[predictor].items()}
            for predictor in ("ensemble", "glassbox")
            if metrics[predictor]
        }
        print(before, *arguments, sep=" ")
        for predictor, means in found.items():
            print(f"  {predictor}:", *(f"{name} {x:.4g}" for name, x in means.items() if x is not None))
        return found

    return evaluate


@pytest.fixture
def real_file():
    def find(name):
        folder = os.environ.get("MNAM_DATA")
        found = sorted(Path(folder).rglob(name)) if folder else []
        return found[0] if found else pytest.skip(f"{name} is not under DATA")

    return find
