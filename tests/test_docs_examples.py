"""The manual's examples, as typed but for tiny settings."""

import re
import shlex
from pathlib import Path

import pytest

from mnam.cli.main import main

ROOT = Path(__file__).parents[1]
TINY = ["members=2", "steps=10", "folds=2", "data.rows=200", "report=false"]
ELSEWHERE = re.compile("wandb|dashboard|hydra/launcher|--config-dir")
"""These need a service, workers or the example's folder, and have tests of their own."""


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, make_houses):
    monkeypatch.chdir(tmp_path)
    houses = make_houses()
    houses.to_csv("houses.csv", index=False)
    houses.drop(columns="price").to_csv("new.csv", index=False)
    houses.rename(columns={"sold": "when", "price": "sold"}).to_csv("sales.csv", index=False)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("first-analysis", "data", "configuration", "concurvity", "sweeps")),
    ],
)
def test_the_commands_run(page):
    ran = 0
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
        for line in re.findall(r"^mnam (.*)", code, re.M):
            if not ELSEWHERE.search(line):
                verb, *arguments = shlex.split(line, comments=True)
                arguments += TINY * (verb in ("fit", "evaluate")) + ["hydra.sweeper.n_trials=2"] * (
                    "search=" in line
                )
                assert main([verb, *arguments]) == 0, line
                ran += 1
    assert ran


def test_the_python_example_runs():
    names = {}
    exec(blocks("docs/python.md")[0][1], names)
    assert names["model"].score(names["X"], names["y"]) > 0.98


def test_the_pricing_example_adds_up():
    names = {}
    exec(blocks("docs/families.md")[0][1].replace("members=5", "members=2, steps=30"), names)
    assert names["model"].family_ == "lognormal"
    assert names["d"].mean().sum() == pytest.approx(names["cost"].sum(), rel=0.01)


def test_the_plots_example_writes_its_files():
    exec(blocks("docs/report.md")[0][1], {})
    assert all(Path(name).stat().st_size > 5_000 for name in ("curves.pdf", "tips.png", "report.html"))
