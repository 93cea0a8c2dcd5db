import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from mnam.cli.main import main
from mnam.runs.folder import exclusive

TINY = ["data.rows=200", "members=2", "steps=10", "folds=2", "report=false"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_parts"
DEADLY = """
import os, signal
import pandas as pd

def load(fate, driver):
    if fate == "dies" and os.getpid() != driver:
        os.kill(os.getpid(), signal.SIGKILL)
    return pd.DataFrame({"x": [n % 7 for n in range(60)], "y": [n % 11 for n in range(60)]})
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grid(*arguments):
    return main(["evaluate", "-m", *TINY, "out=grid", *arguments])


def stamps(pattern="*"):
    return {path: path.stat().st_mtime_ns for path in Path("grid").rglob(pattern) if path.name != ".lock"}


def scored():
    return sorted(path.parent.name for path in Path("grid").glob("*/metrics.json"))


def test_a_grid_skips_finished_jobs_and_can_be_extended(capsys):
    assert grid("model=nam,linear") == 0
    assert "model=linear" in capsys.readouterr().out.partition("coverage90")[2]
    before = stamps("metrics.json")
    assert grid("seed=0,1", "model=linear,nam") == 0
    assert "2 to run, 2 already done" in capsys.readouterr().out
    assert before.items() <= stamps("metrics.json").items()
    assert scored() == ["model=linear", "model=linear,seed=1", "model=nam", "model=nam,seed=1"]
    Path("grid/model=nam/predictions.csv").unlink()
    assert grid("model=nam") == 0
    assert Path("grid/model=nam/predictions.csv").exists()


def test_a_finished_run_is_only_reprinted(capsys):
    single = ["evaluate", *TINY, "model=linear", "out=grid"]
    assert main(single) == 0
    before = stamps()
    assert main(single) == 0
    assert "crps" in capsys.readouterr().out.rpartition("taken as")[2]
    assert stamps() == before
    assert grid("model=nam,linear") == 2


@pytest.mark.parametrize("bad", ["k=2,0", "model=nam,nom", "kk=1,2", "k=interval(1,2)", "data.target=a,b"])
def test_a_bad_job_is_refused_before_any_runs(bad, capsys):
    assert grid(bad) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(Path().iterdir())


def test_other_settings_are_refused_or_overwrite_only_what_mnam_wrote(capsys):
    assert grid("model=linear", "seed=0,1") == 0
    for name in ("config.yaml", "seed=1/notes.txt"):
        Path("grid", name).write_text("mine")
    before = stamps()
    assert grid("model=linear", "seed=2,0", "folds=3") == 2
    assert "different folds" in capsys.readouterr().err
    assert grid("search=fast") == 2
    assert main(["evaluate", *TINY, "out=grid"]) == 2
    with exclusive(Path("grid")):
        assert grid("model=linear", "seed=0,1", "overwrite=true") == 2
    assert "Another mnam" in capsys.readouterr().err
    assert grid("data.path=grid/seed=1/predictions.csv", "data.target=y", "overwrite=true") == 2
    assert stamps() == before
    assert grid("model=linear", "seed=2,0", "folds=3", "overwrite=true") == 0
    assert scored() == ["seed=0", "seed=2"]
    assert [Path("grid", name).read_text() for name in ("config.yaml", "seed=1/notes.txt")] == ["mine"] * 2


def test_any_text_gives_a_folder_of_its_own():
    names = ["../Price (USD)", "../price (USD)", "é${x}" + "y" * 300]
    pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=names).to_csv("t.csv", index=False)
    assert grid("model=linear", "data.path=t.csv", f"data.target={','.join(names)}", "out=grid/a b${c}") == 0
    configs = [yaml.safe_load(path.read_bytes()) for path in Path("grid/a b${c}").glob("*/config.yaml")]
    assert sorted(config["data"]["target"] for config in configs) == sorted(names)


def test_a_failed_job_is_recorded_and_the_rest_go_on(capsys):
    assert grid("model=linear", "data.target=nothing,MedInc", "folds=2,100", "data.rows=50") == 2
    out, err = capsys.readouterr()
    assert err.startswith("mnam: 3 of 4 jobs failed") and len(err.splitlines()) == 1
    assert len(scored()) == 1 and out.count("1 failed") == 3


@pytest.mark.parametrize("launcher", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]], ids=str)
def test_a_launcher_outlives_a_dead_worker(launcher, monkeypatch, capsys):
    Path("deadly.py").write_text(DEADLY)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    data = [
        "+data._target_=deadly.load",
        "data.target=y",
        "+data.fate=dies,lives",
        f"+data.driver={os.getpid()}",
    ]
    assert grid(*data, "model=linear", f"hydra/launcher={launcher[0]}", *launcher[1:]) == 2
    assert "1 of 2 jobs failed" in capsys.readouterr().err
    assert scored() == ["data.fate=lives"]
    assert "killed" in json.loads(Path("grid/sweep.json").read_text())["jobs"]["data.fate=dies"]["error"]


def test_slurm():
    if not shutil.which("sbatch") or subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("needs a Slurm cluster, and a --basetemp that its nodes share")
    small = ["hydra.launcher.cpus_per_task=1", "hydra.launcher.mem_gb=2"]
    assert grid("model=nam,linear", "hydra/launcher=slurm", *small) == 0
    assert scored() == ["model=linear", "model=nam"]


def test_the_example_parts_work_outside_the_checkout(monkeypatch):
    shutil.copytree(EXAMPLE, "mine")
    monkeypatch.syspath_prepend("mine")
    common = ["--config-dir", "mine/conf", "data=doses"]
    parts = ["shape=polynomial", "gate=tempered", "regularizer=absolute", "k=2"]
    assert grid(*common, *parts, "regularizer.strength=0.0,10.0") == 0
    crps = [json.loads(path.read_text())["ensemble"]["crps"]["mean"] for path in stamps("metrics.json")]
    assert len(set(crps)) == 2
    assert main(["evaluate", *common, *TINY, "model=forest", "out=forest"]) == 0
    assert main(["fit", *common, *parts, *TINY, "out=fitted"]) == 0
    sys.modules.pop("my_parts").load_doses(5).to_csv("new.csv", index=False)
    shutil.rmtree("mine")
    assert main(["predict", "run=fitted", "data.path=new.csv", "out=scored"]) == 0
