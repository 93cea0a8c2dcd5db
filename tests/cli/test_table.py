import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mnam.cli.main import main
from mnam.config.plain import from_plain, to_plain
from mnam.config.settings import RunSettings

NAM, PNAM = [0.50, 0.52, 0.47, 0.55, 0.51], [0.45, 0.50, 0.44, 0.49, 0.50]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, model, scores, seed=0, split=None, state="finished", data="california", **more):
    folder = Path("runs", name)
    folder.mkdir(parents=True)
    config = to_plain(
        from_plain(RunSettings, {"model": {"name": model}, "seed": seed, "data": {"name": data}})
    )
    record = {"verb": "evaluate", "config": config, "data_hash": data, "split_hash": split or f"{data}{seed}"}
    (folder / "run.json").write_text(json.dumps(record | {"state": state, "error": more.pop("error", None)}))
    ensemble = {name: {"folds": scores} for name in ("crps", "likelihood", "coverage90")}
    metrics = {"ensemble": ensemble, "glassbox": None, "fold_rows": [[80, 20]] * len(scores), **more}
    (folder / "metrics.json").write_text(json.dumps(metrics))


def numbers(capsys, *options):
    assert main(["table", "runs", "--format", "csv", "metrics=crps,likelihood,coverage90", *options]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("run")


def test_seeds_are_pooled_and_a_repeat_counts_once(capsys):
    write("a", "nam", NAM)
    write("again", "nam", NAM)
    write("b", "nam", PNAM, seed=1)
    row = numbers(capsys).loc["model=nam"]
    assert (row["seeds"], row["n"]) == (2, 10)
    assert (row["crps"], row["crps_std"]) == pytest.approx((np.mean(NAM + PNAM), np.std(NAM + PNAM, ddof=1)))


def test_the_best_is_by_table_and_by_each_metrics_direction(capsys):
    write("a", "nam", [0.89, 0.91])
    write("b", "pnam", [0.97, 0.99])
    write("c", "mnam", [0.5, 0.6])
    write("d", "linear", [0.1, 0.1], data="twins")
    best = numbers(capsys).filter(like="_best")
    assert best.idxmax().tolist() == ["model=mnam", "model=pnam", "model=nam"] and best.sum().sum() == 3


def test_the_paired_test_is_nadeau_and_bengios(capsys):
    write("a", "nam", NAM)
    write("b", "pnam", PNAM)
    row = numbers(capsys, "against=nam").loc["model=pnam"]
    corrected = stats.ttest_rel(PNAM, NAM).statistic / np.sqrt(1 + 5 * 20 / 80)
    assert row["crps_p"] == pytest.approx(2 * stats.t.sf(abs(corrected), 4))
    assert row["crps_difference"] == pytest.approx(np.mean(PNAM) - np.mean(NAM))


@pytest.mark.parametrize("other", [{"seed": 1}, {"split": "other"}])
def test_the_paired_test_refuses_different_folds(other, capsys):
    write("a", "nam", NAM)
    write("b", "pnam", PNAM, **other)
    assert main(["table", "runs", "against=model=nam"]) == 2
    assert "same folds" in capsys.readouterr().err


def test_a_winner_competes_only_on_its_clean_fold(capsys):
    write("a", "nam", NAM)
    write("b", "pnam", PNAM, seen_by_search=[False, True, True, True, True])
    row = numbers(capsys, "against=nam").loc["model=pnam"]
    assert row["seen_by_search"] and not row["crps_best"] and np.isnan(row["crps_p"])
    row = numbers(capsys, "fold=0").loc["model=pnam"]
    assert not row["seen_by_search"] and row["crps_best"] and row["crps"] == PNAM[0]


def test_failed_unfinished_and_missing_runs_are_shown(capsys):
    write("a", "nam", NAM)
    write("b", "nam", NAM, seed=1, state="failed", error="no luck")
    write("c", "pnam", NAM, state="running")
    job = {"config": to_plain(RunSettings()), "data_hash": "california", "error": None}
    Path("runs/sweep.json").write_text(json.dumps({"verb": "evaluate", "jobs": {"d": job}}))
    states = numbers(capsys)["state"].to_dict()
    assert states == {"model=nam": "1 failed", "model=pnam": "1 unfinished", "model=mnam": "1 missing"}
    assert main(["table", "runs"]) == 0
    assert "no luck" in capsys.readouterr().out


def test_markdown_and_latex_escape_and_mark():
    write("a", "nam", NAM, data="a|b_50%")
    write("b", "pnam", PNAM, data="a|b_50%")
    for name in ("t.md", "t.tex"):
        assert main(["table", "runs", "metrics=crps", f"out={name}"]) == 0
    markdown, latex = (Path(name).read_text(encoding="utf-8") for name in ("t.md", "t.tex"))
    assert r"| a\|b_50% | model=pnam | ensemble | 5 | **0.476 ± 0.029** |" in markdown
    assert r"a\textbar{}b\_50\% & model=pnam & ensemble & 5 & \textbf{0.476 $\pm$ 0.029} \\" in latex
    assert "standard deviation" in markdown and "standard deviation" in latex


@pytest.mark.parametrize(
    "bad",
    ["", "nowhere", "runs format=pdf", "runs metrics=r2", "runs against=gbt", "runs fold=9", "runs out=t.x"],
)
def test_a_mistake_is_one_line(bad, capsys):
    write("a", "nam", NAM)
    assert main(["table", *bad.split()]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
