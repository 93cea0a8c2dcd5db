"""What each released format saved must open whole. A folder per format; its files never change."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mnam import load
from mnam.cli.main import main
from mnam.config.settings import FamilySettings

TINY = "members=2 steps=30 folds=2 spare_modes=1 report=false"
COMMANDS = {
    "1": f"data.path=houses.csv data.target=price k=2 {TINY}",
    "2": f"data.path=claims.csv data.target=claims data.exposure=years k=3 {TINY}",
}
PLAIN_GAUSSIAN = FamilySettings("gaussian", exact=False, balance=False)
format_1 = pytest.mark.parametrize("saved", ["1"], indirect=True)


@pytest.fixture(params=COMMANDS)
def saved(request, tmp_path, monkeypatch):
    """Work in a copy of the folder. Gives the arguments that its study began with, the table's first."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "saved"))
    return COMMANDS[request.param].split()


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("predictor", ["glassbox", "ensemble"])
def test_a_model_predicts_what_it_did(predictor, saved):
    assert main(["predict", "run=model", saved[0], f"predictor={predictor}", "above=0", "out=new"]) == 0
    expected = pd.read_csv("expected.csv", index_col=["predictor", "row"]).loc[predictor]
    assert_allclose(pd.read_csv("new/predictions.csv")[expected.columns], expected, rtol=1e-4)


def test_a_model_explains_what_it_did(saved):
    expected = pd.read_csv("model/curves.csv").filter(regex="mean|variance|logit|support|multiplier")
    assert expected.shape[1] >= 5
    assert_allclose(load("model").curves()[expected.columns], expected, rtol=1e-6)


def test_a_run_goes_into_a_table_and_its_settings_start_another(saved):
    assert main(["table", "study/best", "metrics=crps", "out=table.csv"]) == 0
    assert len(pd.read_csv("table.csv")) == 1
    assert main(["fit", "config=study/best", "out=again"]) == 0
    assert load("again").fitted_.settings.family == load("model").fitted_.settings.family


def test_a_study_continues(saved):
    before = pd.read_csv("study/trials.csv")["value"]
    assert main(["evaluate", "search=fast", "hydra.sweeper.n_trials=3", *saved, "out=study"]) == 0
    after = pd.read_csv("study/trials.csv")["value"]
    assert len(after) == 3 and after[:2].equals(before)


def test_a_fit_keeps_its_model_under_the_same_command(saved):
    before, date = Path("model/model.safetensors").read_bytes(), load("model").periodic[0]["column"]
    assert main(["fit", *saved, "gate=mlp", "gate.hidden=2", f"periodic={date}:7d:2", "out=model"]) == 0
    assert Path("model/model.safetensors").read_bytes() == before


def test_a_half_finished_run_continues_from_its_finished_fold(saved):
    before = read("study/best/metrics.json")["glassbox"]["crps"]["folds"]
    shutil.copytree("study/best", "half")
    shutil.rmtree("half/folds/1")
    Path("half/metrics.json").unlink()
    assert main(["evaluate", "config=half", "out=half"]) == 0
    after = read("half/metrics.json")["glassbox"]["crps"]["folds"]
    assert len(after) == 2 and after[0] == before[0]


def test_a_model_is_the_same_when_saved_again(saved):
    rows = pd.read_csv(saved[0].removeprefix("data.path="))
    (model := load("model")).save("again.safetensors")
    assert_array_equal(load("again.safetensors").predict(rows), model.predict(rows))


@format_1
def test_format_1_gives_the_thresholds_and_draws_that_it_did_and_knows_its_predictions(saved):
    assert main(["predict", "run=model", saved[0], "above=150.7", "out=new"]) == 0
    above = pd.read_csv("new/predictions.csv")["above_150.7"][:3]
    assert_allclose(above, [0.3359596, 0.8738959, 0.3224074], rtol=1e-5)
    draws = load("model").predict_distribution(pd.read_csv("houses.csv")[:2]).sample(2, random_state=0)
    assert_allclose(draws, [[127.78337, 148.70616], [212.17666, 203.13066]], rtol=1e-6)
    # By this hash, a folder of predictions from 0.2.0 is the same run, and may be written again.
    assert read("new/run.json")["data_hash"].startswith("07adbb80322d576edc859ae0072e6d67")


@format_1
def test_format_1_means_plain_gaussian_modes_and_is_tabled_beside_a_new_run(saved):
    assert load("model").fitted_.settings.family == PLAIN_GAUSSIAN
    assert main(["evaluate", *saved, "model=linear", "out=new"]) == 0
    assert read("new/run.json")["config"]["family"]["name"] == "auto"
    assert main(["table", "study/best", "new", "metrics=crps,balance", "out=table.csv"]) == 0
    table = pd.read_csv("table.csv")
    assert table["crps"].notna().all() and table["balance"].notna().sum() == 1 < len(table)
    assert table["run"].str.contains("family=gaussian").tolist() == table["balance"].isna().tolist()
