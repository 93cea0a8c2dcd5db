import json
import os
import socket
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from mnam import load
from mnam.cli.main import main
from mnam.runs import wandb_runs

TINY = ["evaluate", "data.rows=200", "members=2", "steps=10", "folds=2", "report=false", "out=out"]
BLOCK, HEADER = 32768, 7
pytestmark = pytest.mark.filterwarnings("ignore:Pydantic V1 style")


@pytest.fixture(autouse=True)
def logged_out(tmp_path, monkeypatch):
    """No login and no mode, with a server address that leads nowhere beyond this machine."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    for name in ("HOME", "NETRC", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield
        wandb.teardown()


def records(path):
    """An offline run is a LevelDB-style log: blocks of chunks, of which types 1 and 4 end a record."""
    content, position, pending = path.read_bytes(), HEADER, b""
    while position + HEADER <= len(content):
        if (left := BLOCK - position % BLOCK) < HEADER:
            position += left
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        pending += content[position + HEADER : (position := position + HEADER + length)]
        if kind in (1, 4):
            yield Record.FromString(pending)
            pending = b""


def offline_runs():
    def entries(items):
        return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}

    runs = []
    for path in Path("out/wandb").glob("offline-run-*/*.wandb"):
        found = list(records(path))
        run = next(record.run for record in found if record.HasField("run"))
        results = [record.artifact for record in found if record.artifact.type == "results"]
        runs.append(
            {"id": run.run_id, "name": run.display_name, "group": run.run_group, "kind": run.job_type}
            | {"config": entries(run.config.update), "bytes": path.read_bytes()}
            | {"history": [entries(record.history.item) for record in found if record.HasField("history")]}
            | {"summary": entries(item for record in found for item in record.summary.update)}
            | {"paths": {e.path: e.local_path for artifact in results for e in artifact.manifest.contents}}
            | {"files": {entry.path for artifact in results for entry in artifact.manifest.contents}}
        )
    return sorted(runs, key=lambda run: run["name"])


def test_a_grid_gives_one_run_per_job(capsys):
    for _ in range(2):
        assert main([*TINY, "-m", "model=mnam,linear", "logger=wandb"]) == 0
    assert "wandb sync out/wandb" in capsys.readouterr().out
    linear, mnam = offline_runs()
    assert (linear["name"], mnam["name"]) == ("model=linear", "model=mnam")
    assert linear["group"] == mnam["group"] != ""
    assert mnam["id"] == json.loads(Path("out/model=mnam/run.json").read_text())["id"] != linear["id"]
    assert (mnam["config"]["model.name"], mnam["config"]["data.rows"]) == ("mnam", 200)
    crps = json.loads(Path("out/model=mnam/metrics.json").read_text())["glassbox"]["crps"]
    assert mnam["summary"]["score/crps"] == mnam["summary"]["glassbox/crps"] == crps["mean"]
    assert [line["folds/glassbox/crps"] for line in mnam["history"] if "fold" in line] == crps["folds"]
    assert {"metrics.json", "config.yaml", "curves.csv"} <= mnam["files"]
    assert "predictions.csv" not in mnam["files"]

    from mnam.runs.wandb_dashboard import dashboard

    logged = {key for line in mnam["history"] for key in line} | set(mnam["summary"])
    for section in dashboard("team", "mnam").sections[:3]:
        for panel in section.panels:
            if hasattr(panel, "query"):
                assert any(key.startswith(panel.query["summaryTable"]["tableKey"]) for key in logged)
            else:
                shown = getattr(panel, "metrics", None) or (
                    panel.y if isinstance(panel.y, list) else [panel.y]
                )
                assert {getattr(metric, "name", metric) for metric in shown} <= logged


def test_a_search_logs_its_trials_and_its_winner():
    assert main([*TINY, "search=concurvity", "model=nam", "hydra.sweeper.n_trials=2", "logger=wandb"]) == 0
    runs = offline_runs()
    assert [run["name"] for run in runs] == ["best", "trials/0", "trials/1"]
    assert len({run["group"] for run in runs}) == 1 and len({run["id"] for run in runs}) == 3
    assert {"out_of_bag/mae", "out_of_bag/concurvity"} <= set(runs[1]["summary"])
    mae = json.loads(Path("out/best/metrics.json").read_text())["glassbox"]["mae"]
    assert runs[0]["summary"]["score/mae"] == mae["folds"][0] != mae["mean"]


def test_no_rare_label_is_uploaded(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    rng = np.random.default_rng(0)
    town = ["Secret1", "Secret2", "Secret2", "Secret's", *["Ayr", "Bath"] * 47, "secret1", "AYR"]
    size = ["Secret cell", *map(str, rng.normal(size=99).round(2))]
    ward = [*["Secret ward"] * 4, *["East", "West"] * 48]
    y = ["Secret target" if row == 50 else rng.normal() + 9 * (row < 4) for row in range(100)]
    pd.DataFrame({"town": town, "size": size, "ward": ward, "y": y}).to_csv("t.csv", index=False)
    table = ["data.path=t.csv", "data.target=y", "by=ward", "members=2", "steps=20", "k=2", "folds=2"]
    assert main(["fit", *table, "logger=wandb", "out=out", "+model.options.password=Secret word"]) == 0
    (run,) = offline_runs()
    assert {"model.safetensors", "by.csv", "curves.csv", "report.html", "run.json"} <= run["files"]
    sent = [
        *Path("out/wandb").rglob("*"),
        *Path("WANDB_DATA_DIR").rglob("*"),
        *map(Path, run["paths"].values()),
    ]
    assert not [path for path in sent if path.is_file() and b"Secret" in path.read_bytes()]
    assert "Secret1" in Path("out/curves.csv").read_text()
    assert set(pd.read_csv(run["paths"]["by.csv"])["level"]) == {"East", "West"}
    common = pd.DataFrame({"town": ["Ayr", "Bath"], "size": 0.5, "ward": "East"})
    assert (load(run["paths"]["model.safetensors"]).predict(common) == load("out").predict(common)).all()


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ([], {"report.html"}),
        (["report_rows=2"], set()),
        (["report_rows=2", "logger.upload_rows=true"], {"report.html", "predictions.csv"}),
    ],
)
def test_rows_go_only_when_asked(given, sent, monkeypatch):
    monkeypatch.setattr("mnam.cli.stages.write_pages", lambda _, run: run.output("report.html").touch())
    secret = "+model.options.password=hunter2"
    assert main([*TINY, "model=nam", "logger=wandb", "report=true", secret, *given]) == 0
    (run,) = offline_runs()
    assert run["files"] & {"report.html", "predictions.csv"} == sent
    assert b"hunter2" not in run["bytes"]


def test_a_failure_keeps_the_results_and_is_made_good(monkeypatch, capfd):
    def broken(*_, **__):
        raise RuntimeError("no luck")

    with monkeypatch.context() as patched:
        patched.setattr(wandb, "init", broken)
        assert main([*TINY, "model=linear", "logger=wandb"]) == 0
    assert "no luck" in capfd.readouterr().err and Path("out/metrics.json").exists()
    assert main([*TINY, "model=linear", "logger=wandb"]) == 0
    assert len(offline_runs()) == 1


def test_a_server_that_is_down_leaves_an_offline_run(monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "x" * 40)
    monkeypatch.setitem(wandb_runs.TIMEOUTS, "init_timeout", 1)
    assert main([*TINY, "model=linear", "logger=wandb"]) == 0
    assert len(offline_runs()) == 1


def test_the_default_logger_opens_no_connection(monkeypatch):
    attempts = []
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, lambda _, address: attempts.append(address))
    assert main([*TINY, "search=fast", "hydra.sweeper.n_trials=1"]) == 0
    assert not attempts and not list(Path().rglob("wandb"))


def test_the_dashboard_needs_a_login_and_is_saved(monkeypatch, capsys):
    from wandb_workspaces.workspaces import Workspace

    assert main(["dashboard"]) == 2
    assert "wandb login" in capsys.readouterr().err
    saved = []
    monkeypatch.setattr(wandb_runs, "has_login", lambda: True)
    monkeypatch.setattr(Workspace, "save", lambda self: saved.append(self._to_model()) or self)
    monkeypatch.setattr(Workspace, "url", "its address")
    assert main(["dashboard", "entity=team", "project=houses"]) == 0
    assert (saved[0].entity, saved[0].project) == ("team", "houses")
