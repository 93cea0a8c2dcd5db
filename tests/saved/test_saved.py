"""What each released format saved must open whole. A folder per format; its files never change."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mnam import load
from mnam.cli.main import main

TINY = "data.path=houses.csv data.target=price members=2 steps=30 folds=2 k=2 spare_modes=1 report=false"


@pytest.fixture(autouse=True, params=["1"])
def saved(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "saved"))


@pytest.mark.parametrize("predictor", ["glassbox", "ensemble"])
def test_a_model_predicts_what_it_did(predictor):
    assert main(["predict", "run=model", "data.path=houses.csv", f"predictor={predictor}", "out=new"]) == 0
    expected = pd.read_csv("expected.csv", index_col=["predictor", "row"]).loc[predictor]
    assert_allclose(pd.read_csv("new/predictions.csv")[expected.columns], expected, rtol=1e-4)


def test_a_model_explains_what_it_did():
    columns = ["mean", "variance", "logit", "mean_se", "support"]
    assert_allclose(load("model").curves()[columns], pd.read_csv("model/curves.csv")[columns], rtol=1e-6)


def test_a_run_goes_into_a_table_and_its_settings_start_another():
    assert main(["table", "study/best", "metrics=crps", "out=table.csv"]) == 0
    assert len(pd.read_csv("table.csv")) == 1
    assert main(["fit", "config=study/best", "out=again"]) == 0


def test_a_study_continues():
    before = pd.read_csv("study/trials.csv")["value"]
    assert main(["evaluate", "search=fast", "hydra.sweeper.n_trials=3", *TINY.split(), "out=study"]) == 0
    after = pd.read_csv("study/trials.csv")["value"]
    assert len(after) == 3 and after[:2].equals(before)
