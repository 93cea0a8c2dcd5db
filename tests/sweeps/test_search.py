import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
import yaml
from sklearn.model_selection import KFold

from mnam.cli.main import main
from mnam.config.passwords import without_passwords
from mnam.runs.folder import exclusive

TINY = ["data.rows=200", "members=2", "steps=10", "folds=2", "report=false", "predictor=ensemble"]
KILLED_IN_TRIAL_2 = """
import os, signal
from mnam.cli import main
from mnam.sweeps import trial

train, calls = trial._train, []
def dying(*arguments):
    calls.append(None)
    return os.kill(os.getpid(), signal.SIGKILL) if len(calls) == 3 else train(*arguments)
trial._train = dying
main.main()
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arguments(trials, *more, kind="fast", out="found"):
    return ["evaluate", f"search={kind}", f"hydra.sweeper.n_trials={trials}", *TINY, f"out={out}", *more]


def trials(out="found"):
    return pd.read_csv(f"{out}/trials.csv").filter(regex="^(number|value|state|params_|error)")


def read(path):
    return yaml.safe_load(Path(path).read_bytes())


def study(out="found"):
    return optuna.load_study(study_name=None, storage=f"sqlite:///{out}/study.db")


def test_a_search_starts_from_the_defaults_and_runs_its_winner():
    assert main(arguments(3, "members=6")) == 0
    table, results, best = trials(), read("found/optimization_results.yaml"), read("found/best/config.yaml")
    assert table["state"].tolist() == ["COMPLETE"] * 3 and "params_steps" not in table
    assert results["best_value"] == pytest.approx(table["value"].min())
    assert best["members"] == 6
    chosen = json.loads(Path("found/best/metrics.json").read_text())
    assert chosen["seen_by_search"] == [False, True]
    assert chosen["chosen"][0]["learning_rate"] == results["best_params"]["learning_rate"]

    assert main(["evaluate", *TINY, "members=5", "out=plain"]) == 0
    plain = json.loads(Path("plain/metrics.json").read_text())
    assert table["value"][0] == pytest.approx(plain["out_of_bag"][0]["crps"])
    assert "seen_by_search" not in plain
    assert main(["fit", "config=found/best", "out=model"]) == 0
    assert read("model/config.yaml")["learning_rate"] == best["learning_rate"]


def test_fold_0s_test_targets_do_not_steer_the_search():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    frame["y"] = frame["a"] + rng.normal(size=200)
    _, test = next(KFold(2, shuffle=True, random_state=0).split(frame))
    for name in ("first", "second"):
        frame.to_csv(f"{name}.csv", index=False)
        given = [f"data.path={name}.csv", "data.target=y", "hydra.sweeper.sampler.n_startup_trials=2"]
        assert main(arguments(4, *given, out=name)) == 0
        frame.loc[test, "y"] = 5 - 3 * frame.loc[test, "b"]
    pd.testing.assert_frame_equal(trials("first"), trials("second"))
    assert read("first/optimization_results.yaml") == read("second/optimization_results.yaml")
    assert read("first/best/metrics.json")["ensemble"] != read("second/best/metrics.json")["ensemble"]


def test_a_killed_search_ends_as_an_unbroken_one_does(capsys):
    tpe = ["model=nam", "hydra/sweeper/sampler=tpe", "hydra.sweeper.sampler.n_startup_trials=2"]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_IN_TRIAL_2, *arguments(4, *tpe)], capture_output=True
    )
    assert killed.returncode == -signal.SIGKILL
    assert [trial.state.name for trial in study().trials] == ["COMPLETE", "COMPLETE", "RUNNING"]
    with exclusive(Path("found")):
        assert main(arguments(4, *tpe)) == 2
    assert "Another mnam" in capsys.readouterr().err
    assert main(arguments(4, *tpe)) == 0
    out = capsys.readouterr().out
    assert "Trial 1:" not in out and "Trial 2:" in out
    assert [trial.state.name for trial in study().trials] == ["COMPLETE"] * 4

    assert main(arguments(1, *tpe, out="grown")) == 0
    assert main(arguments(4, *tpe, out="grown")) == 0
    pd.testing.assert_frame_equal(trials(), trials("grown"))
    assert read("grown/best/metrics.json")["ensemble"] == read("found/best/metrics.json")["ensemble"]

    assert main(arguments(4, *tpe, kind="paper")) == 2
    assert "hydra.sweeper.params" in capsys.readouterr().err
    assert main(arguments(1, "overwrite=true", kind="paper")) == 0
    assert len(study().trials) == 1 and not Path("found/trials/1").exists()


def test_interruptions_do_not_fail_a_trial(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("mnam.sweeps.trial._train", interrupted)
        assert [main(arguments(1, "model=linear")) for _ in range(4)] == [130] * 4
    assert main(arguments(1, "model=linear")) == 0
    assert trials()["state"].tolist() == ["COMPLETE"]


def test_lists_give_a_study_each_with_the_keys_that_apply():
    assert main(arguments(2, "model=nam,mnam,linear", kind="paper")) == 0
    nam, mnam, linear = (trials(f"found/model={name}") for name in ("nam", "mnam", "linear"))
    assert "values_mae" in nam and "values_crps" in mnam
    assert set(mnam.filter(like="params_")) - set(nam) == {"params_k", "params_gate_weight"}
    assert len(linear) == 1 and Path("found/model=linear/best/metrics.json").exists()


def test_a_failed_trial_is_recorded_and_the_search_goes_on():
    given = [
        "hydra/sweeper=optuna",
        "hydra/sweeper/sampler=random",
        "k=choice(0,2)",
        "shape.hidden=range(4,8,2)",
    ]
    assert main(arguments(6, *given, kind="none")) == 0
    table = trials()[1:]
    assert set(table["state"]) == {"COMPLETE", "FAIL"} and set(table["params_shape.hidden"]) <= {4, 6, 8}
    assert table["error"][table["state"] == "FAIL"].str.startswith("k=0 is not valid").all()


def test_the_concurvity_search_takes_the_least_within_budget():
    assert main(arguments(4, "model=nam", "regularizer.concurvity_budget=0.05", kind="concurvity")) == 0
    table = trials()
    affordable = table[table["value"] <= 1.05 * table["value"][0]]
    assert read("found/optimization_results.yaml")["best_trial"] == affordable["values_concurvity"].idxmin()
    assert Path("found/tradeoff.png").exists()


@pytest.mark.parametrize(
    "bad",
    [
        "hydra.sweeper.n_trials=0",
        "hydra.sweeper.direction=maximize",
        "+hydra.sweeper.sampler.nothing=1",
        "kk=range(1,3)",
        "k=range(50,52)",
        "learning_rate=tag(log,interval(0,1))",
        "seed=interval(0,1)",
    ],
)
def test_a_bad_search_is_refused_with_nothing_written(bad, capsys):
    assert main(arguments(2, bad, kind="concurvity")) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(Path().iterdir())


def test_passwords_reach_no_file_and_no_message(monkeypatch, capsys):
    Path("private.py").write_text(
        "import pandas as pd\n"
        "def load(url, password, login, pwd):\n"
        "    assert login['token'] == pwd == password\n"
        "    assert password == 'hunter2' and 'hunter' + '2' in url\n"
        "    return pd.DataFrame({'x': [n % 7 for n in range(60)], 'y': [n % 11 for n in range(60)]})\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("WORD", "hunter2")
    connect = optuna.storages.RDBStorage.__init__
    monkeypatch.setattr(
        optuna.storages.RDBStorage, "__init__", lambda own, _: connect(own, "sqlite:///shared.db")
    )
    url = "hydra.sweeper.storage=postgresql://me:hunter2@localhost/db"
    data = ["+data._target_=private.load", "data.target=y", "+data.password=${oc.env:WORD}"]
    data += ["+data.url=db://me:${oc.env:WORD}@localhost", "+data.login={token:hunter2}", "+data.pwd=hunter2"]
    assert main(arguments(1, url, *data, "model=linear", "hydra/launcher=submitit_local")) == 0
    files = [path for path in Path("found").rglob("*") if path.is_file()]
    assert any(path.suffix == ".pkl" for path in files)
    assert not [path for path in files if b"hunter2" in path.read_bytes()]

    monkeypatch.setattr(optuna.storages.RDBStorage, "__init__", connect)
    assert main(arguments(1, url.replace("postgresql", "nosuchdb"), out="other")) == 2
    assert "hunter2" not in "".join(capsys.readouterr()) and not Path("other").exists()


def test_a_password_that_an_error_quotes_bare_is_hidden(monkeypatch, capsys):
    def refused(*_):
        raise RuntimeError("s3cret-word was refused")

    monkeypatch.setattr("mnam.sweeps.trial._train", refused)
    assert main(arguments(1, "model=linear", "+model.options.password=s3cret-word")) == 2
    assert "*** was refused" in capsys.readouterr().err
    assert not [p for p in Path("found").rglob("*") if p.is_file() and b"s3cret-word" in p.read_bytes()]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("db://me:p@ss@host/x", "db://me:***@host/x"),
        ("db://host/x?user=me&password=abc&a=1", "db://host/x?user=me&password=***&a=1"),
        ("https://host:80/me@there", "https://host:80/me@there"),
    ],
)
def test_passwords_in_text(text, shown):
    assert without_passwords({"a": [text]}) == {"a": [shown]}
