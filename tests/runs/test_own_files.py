"""No verb replaces or removes a file that a run's record does not list."""

import json
import shutil
from pathlib import Path

import pytest

from mnam.cli.main import main

SAVED = Path(__file__).parents[1] / "saved"
LINEAR = ("data=linear", "data.rows=60", "model=linear", "out=out")
GRID = ("-m", "seed=0,1")
SEARCH = ("search=fast", "hydra.sweeper.n_trials=1")
PREDICT = ("predict", f"run={SAVED}/1/model", f"data.path={SAVED}/1/houses.csv", "out=out", "overwrite=true")
PREDICTED = {"run.json", "config.yaml", "predictions.csv"}


def add(*names):
    for name in names:
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text("mine")
    return set(names)


def files():
    found = (path for path in Path("out").rglob("*") if path.is_file() and path != Path("out/.lock"))
    return {path.relative_to("out").as_posix(): path.read_bytes() for path in found}


def test_predicting_into_a_folder_of_ones_own(command):
    mine = add("model.safetensors", "report.html", "metrics.json", "folds/0/fold.json", "log.txt")
    for _ in range(2):
        command(*PREDICT)
        assert {name for name, content in files().items() if content == b"mine"} == mine


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ((), ["model.safetensors", "report.html", "log.txt", "folds/0/notes.txt", "folds/7/fold.json"]),
        (GRID, ["log.txt", "seed=0/curves.csv", "seed=1/folds/0/notes.txt", "seed=2/log.txt"]),
        (SEARCH, ["tradeoff.png", "trials/0/notes.txt", "trials/5/trial.json", "best/model.safetensors"]),
    ],
)
def test_overwriting_removes_a_runs_files_and_only_those(kind, names, command):
    command("evaluate", *LINEAR, *kind)
    mine = add(*names)
    command(*PREDICT)
    assert set(files()) == mine | PREDICTED


@pytest.mark.parametrize("ending", [KeyboardInterrupt, OSError])
def test_a_run_that_stopped_half_way_owns_what_it_had_written(ending, command, monkeypatch):
    def stop(*_):
        raise ending

    monkeypatch.setattr("mnam.cli.stages.publish", stop)
    command("evaluate", *LINEAR, fails=True)
    mine = add("metrics.json")
    assert "metrics.json" in command("evaluate", *LINEAR, fails=True)
    command(*PREDICT)
    assert set(files()) == mine | PREDICTED and not Path("out/folds").exists()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(((), name) for name in ("predictions.csv", "run.json", "sweep.json", "folds", "folds/1/fold.json")),
        *((GRID, name) for name in ("run.json", "seed=1", "seed=1/log.txt", "seed=1/config.yaml")),
        *((SEARCH, name) for name in ("study.db", "trials/0/log.txt", "best/log.txt", "best/metrics.json")),
        (GRID, ".lock"),
    ],
)
def test_a_file_in_the_way_is_named_before_anything_is_written(kind, name, command):
    add(name)
    before = set(Path("out").rglob("*"))
    assert f"'{Path('out', name)}'" in command("evaluate", *LINEAR, *kind, "overwrite=true", fails=True)
    assert set(Path("out").rglob("*")) == before and Path("out", name).read_text() == "mine"


def test_a_search_leaves_another_run_that_is_called_best(command):
    command(*PREDICT, "out=out/best")
    before = files()
    assert "run.json" in command("evaluate", *LINEAR, *SEARCH, "overwrite=true", fails=True)
    assert files() == before


def test_links_are_neither_followed_nor_removed(command):
    command("evaluate", *LINEAR)
    for name in ("folds", "metrics.json"):
        Path("out", name).symlink_to(Path("out", name).rename(name).resolve())
    before, kept = files(), set(Path("folds").rglob("*"))
    assert "in the way" in command("evaluate", *LINEAR, "overwrite=true", fails=True) and files() == before
    command(*PREDICT)
    assert set(Path("folds").rglob("*")) == kept and Path("out/metrics.json").read_text()


def test_a_record_cannot_reach_outside_its_folder(command):
    command(*PREDICT)
    (outside := Path("outside").resolve()).touch()
    record = json.loads(Path("out/run.json").read_text())
    record["written"] += ["../outside", str(outside)]
    Path("out/run.json").write_text(json.dumps(record))
    command(*PREDICT)
    assert outside.exists()


@pytest.mark.parametrize("saved", ["1/model", "1/study", "1/study/best", "2/study"])
def test_a_folder_whose_record_lists_no_files_is_overwritten_as_carefully(saved, command):
    shutil.copytree(SAVED / saved, "out")
    mine = add("report.html", "by.csv", "folds/1/model.safetensors", "trials/0/notes.txt", "best/notes.txt")
    command(*PREDICT)
    assert set(files()) == mine | PREDICTED


def test_an_unfinished_run_of_format_1_owns_only_its_folds(command):
    shutil.copytree(SAVED / "1/study/best", "out", ignore=shutil.ignore_patterns("1", "*.csv"))
    record = json.loads(Path("out/run.json").read_text())
    del record["outputs"], record["report"]
    Path("out/run.json").write_text(json.dumps(record | {"state": "running"}))
    mine = add("metrics.json", "curves.csv")
    command(*PREDICT)
    assert set(files()) == mine | PREDICTED


def test_a_table_replaces_only_a_table(command):
    command("evaluate", *LINEAR, "-m", "folds=2,100", fails=True)
    for path in map(Path, ("t.md", "t.tex", "t.csv")):
        table = ["table", "out", str(SAVED / "1/study"), f"out={path}"]
        assert main(table) == main([*table, "metrics=mae"]) == 0
        for text in ("mine\n", path.read_text(encoding="utf-8") + "\nWhat I make of it\n"):
            path.write_text(text, encoding="utf-8")
            assert main(table) == 2 and path.read_text(encoding="utf-8") == text
