import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scoringrules
from sklearn.model_selection import KFold

from mnam.evaluation.metrics import METRICS

HOUSES = ("data.path=houses.csv", "data.target=price", "out=run")


@pytest.fixture
def houses(make_houses, tmp_path):
    frame = make_houses().assign(w=np.arange(240) % 3 + 1.0, street=np.arange(240) * 7 % 12)
    frame.loc[5, "price"] = np.nan
    frame.to_csv(tmp_path / "houses.csv", index=False)
    return frame


def results(folder="run"):
    return json.loads(Path(folder, "metrics.json").read_text()), pd.read_csv(Path(folder, "predictions.csv"))


def contents():
    return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


def test_the_metrics_follow_from_the_out_of_fold_predictions(command, houses):
    printed = command("evaluate", *HOUSES, "data.weight=w", "seed=3", "by=town", "family=gaussian")
    metrics, table = results()
    assert "Dropped 1 row" in printed and "coverage90" in printed and metrics["fit_seconds"] > 0
    assert list(metrics["ensemble"]) == list(metrics["glassbox"]) == list(METRICS)
    assert table["row"].tolist() == list(range(240)) and table.iloc[5, 1:].isna().all()
    assert table["y"].tolist() == pytest.approx(houses["price"].tolist(), nan_ok=True)
    kept = table.drop(5)
    for fold, (_, test) in enumerate(KFold(2, shuffle=True, random_state=3).split(kept)):
        own = kept.iloc[test]
        modes = (own.filter(regex=rf"^mode\d_{part}").to_numpy() for part in ("mean", "std", "prob"))
        scores = {
            "crps": scoringrules.crps_mixnorm(own["y"].to_numpy(), *modes),
            "mae": abs(own["mean"] - own["y"]),
            "coverage90": own["y"].between(own["q05"], own["q95"]),
        }
        assert (own["fold"] == fold).all()
        for name, values in scores.items():
            expected = np.average(values, weights=houses["w"][own["row"]])
            assert metrics["glassbox"][name]["folds"][fold] == pytest.approx(expected, rel=1e-5)
    levels = pd.read_csv("run/by.csv").set_index("level")
    bath = houses["town"].eq("Bath") & houses["price"].notna()
    assert levels.loc["Bath", "rows"] == bath.sum() and {"'=Cork", "(missing)"} <= set(levels.index)
    bias = np.average((table["mean"] - table["y"])[bath], weights=houses["w"][bath])
    assert levels.loc["Bath", "bias"] == pytest.approx(bias)
    assert set(pd.read_csv("run/history.csv")["fold"]) == {0, 1} and Path("run/curves.csv").exists()


@pytest.mark.parametrize("choice", ["model=linear", "model=gbt", "predictor=ensemble"])
def test_without_a_glass_box_scores_are_under_ensemble(command, houses, choice):
    command("evaluate", *HOUSES, choice)
    metrics, table = results()
    assert metrics["glassbox"] is None and "mode0_prob" not in table
    assert metrics["ensemble"]["rmse"]["mean"] < 0.8 * houses["price"].std()
    assert (metrics["ensemble"]["concurvity"] is None) == choice.startswith("model")


def test_folds_follow_groups_or_time(command, houses):
    command("evaluate", *HOUSES, "model=nam", "data.group=street")
    assert (results()[1].groupby(houses["street"])["fold"].nunique() == 1).all()
    command("evaluate", *HOUSES, "model=nam", "data.time=sold", "overwrite=true")
    folds = results()[1]["fold"].drop(5).fillna(-1)[houses["sold"].drop(5).sort_values().index]
    assert folds.is_monotonic_increasing and set(folds) == {-1, 0, 1}


def test_the_same_run_continues_and_another_is_refused_unless_it_overwrites(command, houses, monkeypatch):
    from mnam.evaluation import folds

    fit, calls = folds.fit, []

    def interrupted_once(*arguments):
        calls.append(None)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(folds, "fit", interrupted_once)
    assert "interrupted" in command("evaluate", *HOUSES, fails=True)
    command("evaluate", *HOUSES)
    Path("run/notes.txt").write_text("mine")
    resumed = Path("run/predictions.csv").read_bytes()
    assert "coverage90" in command("evaluate", *HOUSES) and len(calls) == 3

    before = contents()
    assert "different seed" in command("evaluate", *HOUSES, "seed=1", fails=True)
    assert "mnam evaluate" in command("fit", *HOUSES, fails=True)
    houses.assign(price=houses["price"] + 1).to_csv("other.csv", index=False)
    assert "different data" in command("evaluate", "data.path=other.csv", *HOUSES[1:], fails=True)
    assert "misspelt" in command("evaluate", *HOUSES, "data.drop=misspelt", "overwrite=true", fails=True)
    assert contents() == before

    command("evaluate", *HOUSES, "overwrite=true")
    assert len(calls) == 5 and Path("run/predictions.csv").read_bytes() == resumed
    command("evaluate", *HOUSES, "model=linear", "overwrite=true")
    assert not Path("run/curves.csv").exists() and Path("run/notes.txt").read_text() == "mine"


def test_overwriting_leaves_the_users_own_figures(command, houses):
    command("evaluate", *HOUSES, "model=linear")
    Path("run/figures").mkdir()
    Path("run/figures/mine.png").touch()
    command("evaluate", *HOUSES, "model=linear", "overwrite=true")
    assert Path("run/figures/mine.png").exists()


def test_a_grid_has_a_folder_for_each_job(command):
    command("evaluate", "-m", "data=linear", "data.rows=60", "model=nam,linear", "out=grid")
    assert len(list(Path("grid").glob("*/metrics.json"))) == 2


def test_by_default_each_run_gets_a_new_folder_and_a_saved_config_repeats_it(command):
    command("evaluate", "data=california", "data.rows=100", "model=pnam", "seed=4")
    (first,) = Path("runs").iterdir()
    command("evaluate", f"config={first}")
    (second,) = set(Path("runs").iterdir()) - {first}
    assert results(first)[1].equals(results(second)[1]) and list(Path().iterdir()) == [Path("runs")]


def test_time_is_hinted_at_and_intervals_that_later_rows_leave_are_called_too_narrow(command):
    year = np.linspace(2000, 2020, 400)
    price = np.random.default_rng(0).normal(50_000 * np.exp((year - 2000) / 4), 100)
    pd.DataFrame({"year": year, "price": price}).to_csv("prices.csv", index=False)
    table = ("data.path=prices.csv", "data.target=price", "model=linear")
    shuffled, ordered = command("evaluate", *table), command("evaluate", *table, "data.time=year")
    assert "set data.time='year'" in shuffled and "too narrow" not in shuffled and "e+0" not in shuffled
    assert "set data.time" not in ordered and "of later rows, so they are too narrow" in ordered
