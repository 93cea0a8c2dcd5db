"""The quick setting of each of the paper's targets, and its presets. No test reaches the network."""

import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from mnam.cli.main import main as mnam

ROOT = Path(__file__).parents[2]
PUBLISHED = yaml.safe_load((ROOT / "experiments/paper/published.yaml").read_bytes())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the runs that these tests share, and a made-up stand-in for MIMIC."""
    folder, rng, ids = tmp_path_factory.mktemp("paper"), np.random.default_rng(0), np.arange(80)
    when = pd.Timestamp("2150-01-01") + pd.to_timedelta(ids * 7, unit="h")
    table = pd.DataFrame({"subject_id": ids, "hadm_id": ids, "intime": when, "admittime": when}).assign(
        los=rng.uniform(1, 9, 80),
        ethnicity=rng.choice(["WHITE", "ASIAN"], 80),
        admission_type=rng.choice(["URGENT", "ELECTIVE"], 80),
        **{"dob": "2100-01-01", "gender": "F", "insurance": "Private", "first_careunit": "MICU"},
    )
    (demo := folder / "data" / "mimic3_demo").mkdir(parents=True)
    for name in ("ADMISSIONS", "ICUSTAYS", "PATIENTS"):
        table.to_csv(demo / f"{name}.csv", index=False)
    return folder


@pytest.fixture
def paper(folder, monkeypatch):
    """Run a target quickly, and give the table that it wrote."""
    monkeypatch.syspath_prepend(ROOT)

    def run(target, options="", status=0):
        common = [target, "--quick", "--data", str(folder / "data"), "--runs", str(folder / "runs")]
        assert import_module("experiments.paper.__main__").main([*common, *options.split()]) == status
        path = folder / "runs" / "results" / f"{target}.csv"
        return (
            pd.read_csv(path, dtype=str, keep_default_na=False, index_col=[0, 1]) if path.exists() else None
        )

    return run


def cells(table, *row):
    return table.sort_index().loc[row].iloc[:-1].tolist()


def is_measured(table, *row):
    return all(float(cell.rstrip("%")) > 0 for cell in cells(table, *row))


def test_table1_sets_ours_beside_the_published_and_says_what_is_absent(paper, folder):
    table = paper("table1", "--datasets california fico")
    assert cells(table, "CA Housing", "published") == PUBLISHED["table1"]["california"]
    for source in ("paper's settings", "our defaults", "our defaults, glass box"):
        assert is_measured(table, "CA Housing", source)
    metrics = yaml.safe_load((folder / "runs/paper/california/mnam/metrics.json").read_bytes())
    shown = float(cells(table, "CA Housing", "paper's settings")[2])
    assert shown == pytest.approx(metrics["ensemble"]["mode_mae"]["mean"], rel=5e-3)
    assert "members=2" in table["Run"]["CA Housing", "our defaults, k=auto"]
    assert table["Run"]["FICO", "our defaults"] == "data absent"
    assert table["Run"]["BIKE", "our defaults"] == "not run"
    pd.testing.assert_frame_equal(paper("table1", "--datasets california fico --settings none"), table)


def test_table2_keeps_its_times_when_it_resumes(paper):
    table = paper("table2", "--datasets california --settings paper")
    assert is_measured(table, "CA Housing", "paper's settings")
    assert cells(table, "CA Housing", "paper's settings")[-2:] == ["2.00", "2.00"]
    pd.testing.assert_frame_equal(paper("table2", "--datasets california --settings paper"), table)


@pytest.mark.parametrize("target", ["table3", "table6"])
def test_a_stand_in_is_never_set_beside_published_values(paper, target):
    table = paper(target, "--datasets mimic --settings paper")
    assert is_measured(table, "MIMIC stand-in", "paper's settings")
    assert ("MIMIC stand-in", "published") not in table.index
    assert set(cells(table, "MIMIC", "paper's settings")) == {"-"}


def test_table4_scores_members_singly_and_reports_divergence(paper, monkeypatch):
    monkeypatch.setitem(
        import_module("experiments.paper.runner").PUBLISHED, "table4", {0.01: [""] * 8, 1e12: [""] * 8}
    )
    table = paper("table4", "--settings paper")
    assert is_measured(table, "0.01", "paper's settings")
    assert cells(table, "0.01", "paper's settings")[::4] == ["100%", "100%"]
    assert cells(table, "1e+12", "paper's settings")[:4] == ["0%", "NA", "NA", "NA"]


def test_table5_shows_the_winner_of_a_search(paper):
    table = paper("table5", "--datasets mimic --settings paper")
    assert is_measured(table, "MIMIC stand-in", "paper's settings")
    assert "of 2" in table["Run"]["MIMIC stand-in", "paper's settings"]


def test_knots_are_compared_with_rows(paper):
    assert paper("knots").index.get_level_values(0).tolist() == ["rows", "32 knots", "16 knots"]


@pytest.mark.parametrize(
    ("target", "file"),
    [
        *((f"figure{number}", f"figure{number}") for number in (1, 3, 4, 6)),
        ("figure5", "figure5-stand-in"),
        ("appendix", "figure8-stand-in"),
    ],
)
def test_figures(paper, folder, target, file):
    paper(target)
    assert (folder / "runs" / "results" / f"{file}.png").stat().st_size > 2_000


def test_a_mistake_is_one_line(paper, capsys):
    paper("table1", "--datasets california --set k=none", status=2)
    assert capsys.readouterr().err.startswith("paper: k=none is not valid")


@pytest.mark.parametrize("dataset", PUBLISHED["datasets"])
def test_presets_have_the_published_values_and_none_of_our_additions(capsys, dataset):
    assert mnam(["evaluate", f"experiment=paper_{dataset}", "--cfg", "job"]) == 0
    config = pd.json_normalize(yaml.safe_load(capsys.readouterr().out)).iloc[0]
    folds = PUBLISHED["datasets"][dataset]["folds"]
    expected = {
        "data.name": dataset,
        "folds": folds,
        "trainer.batch_size": 1 / (folds - 1),
        "algorithm": "ht",
    }
    expected |= {"spare_modes": 0, "predictor": "ensemble", "shape.name": "relu", "regularizer.mean_error": 0}
    expected |= PUBLISHED["table5"][dataset]
    assert config[list(expected)].to_dict() == expected


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_passes_its_options_on():
    command = ["make", "--dry-run", "paper", "paper-table4", "QUICK=1", "DATA=my data", "SETTINGS=paper"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for target in ("all", "table4"):
        assert f"experiments.paper {target} --data 'my data' --quick --settings paper" in printed
