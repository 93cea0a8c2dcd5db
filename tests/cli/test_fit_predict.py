import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mnam import load


def scored(command, *arguments):
    command("predict", "run=model", "data.path=new.csv", "out=scored", "overwrite=true", *arguments)
    return pd.read_csv("scored/predictions.csv")


def test_the_command_line_agrees_with_python(command, make_houses, new_houses, make_estimator):
    houses = make_houses()
    houses.to_csv("houses.csv", index=False)
    new_houses.iloc[:, ::-1].assign(ref=[f"{i:03}" for i in range(40)]).to_csv("new.csv", index=False)
    command("fit", "data.path=houses.csv", "data.target=price", "family=gaussian", "out=model")
    table = scored(command, "quantiles=0.1,0.975", "above=400", "data.id=ref", "explain=true")

    model = make_estimator(family="gaussian").fit(houses.drop(columns="price"), houses["price"])
    d = model.predict_distribution(new_houses)
    assert_array_equal(load("model").predict(new_houses), d.mean())
    expected = {"mean": d.mean(), "std": d.std(), "q10": d.quantile(0.1), "q97.5": d.quantile(0.975)}
    expected |= {"above_400": 1 - d.cdf(400), "mode1_prob": d.weights[:, 1], "mode0_std": d.stds[:, 0]}
    assert_allclose(table[list(expected)], pd.DataFrame(expected), rtol=1e-12)
    assert table["flags"].fillna("").tolist() == model.flags(new_houses).tolist()
    assert pd.read_csv("scored/predictions.csv", dtype=str)["ref"][7] == "007"
    assert_allclose(pd.read_csv("scored/explanations.csv")["mean"], model.explain(new_houses)["mean"])
    curves = pd.read_csv("model/curves.csv")
    assert_allclose(curves["mean"], model.curves()["mean"])
    assert "'=Cork" in set(curves["level"])

    pool = scored(command, "predictor=ensemble")
    model.set_params(predictor="ensemble").fit(houses.drop(columns="price"), houses["price"])
    assert_array_equal(pool["mean"], model.predict(new_houses))
    assert "mode0_prob" not in pool and not Path("scored/explanations.csv").exists()


def test_paths_and_names_work_as_typed(command, make_houses):
    target, dropped, path, out = "prix (€), TTC", "âge [ans]", "l'été [2024], v=2 ${x}.csv", "mon modèle (1)"
    make_houses().rename(columns={"price": target, "age": dropped, "size": "007"}).to_csv(path, index=False)
    printed = command(
        "fit", f"data.path={path}", f"data.target={target}", f"data.drop={dropped}", f"out={out}"
    )
    assert dropped in printed and list(load(out).feature_names_in_) == ["007", "town", "garden", "sold"]
    command("predict", f"run={out}", f"data.path={path}", "data.id=007", "out=1e3")
    assert pd.read_csv("1e3/predictions.csv")[["007", "posterior_mode"]].notna().all(axis=None)


def test_a_model_remembers_that_its_file_had_no_header(command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)), columns=["c0", "c1", "c2"]).assign(c3=1)
    frame.to_csv("old.csv", index=False, header=False)
    command("fit", "data.path=old.csv", "data.header=false", "data.target=c0", "out=model")
    expected = load("model").predict(frame)
    for columns, header in [(slice(4), False), (slice(1, 4), False), (slice(None, None, -1), True)]:
        frame.iloc[:, columns].to_csv("new.csv", index=False, header=header)
        assert_array_equal(scored(command)["mean"], expected)
    frame.iloc[:, :2].to_csv("new.csv", index=False, header=False)
    assert "2 columns and no header" in command("predict", "run=model", "data.path=new.csv", fails=True)


def test_a_model_remembers_missing_codes_its_id_and_its_sheet(command, make_houses):
    houses = make_houses(60)[["size", "price"]].round().assign(ref=range(60))
    houses.loc[0, "price"] = houses.loc[1, "size"] = -200
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"about": ["houses"], "year": [2024]}).to_excel(book, sheet_name="Cover", index=False)
        houses.to_excel(book, sheet_name="Sales", index=False)
    options = ("data.target=price", "data.missing=-200", "data.id=ref", "data.sheet=Sales")
    command("fit", "data.path=book.xlsx", *options, "out=model")
    command("predict", "run=model", "data.path=book.xlsx", "above=300", "out=scored")
    table = pd.read_csv("scored/predictions.csv")
    assert table["posterior_mode"].isna().tolist() == [True] + [False] * 59 and table["ref"].tolist() == [
        *range(60)
    ]
    d = load("model").predict_distribution(houses.replace(-200, np.nan))
    assert_allclose(table["above_300"], 1 - d.cdf(300.5))
    houses.to_csv("new.csv", index=False)
    assert_allclose(scored(command)["mean"], table["mean"])


def test_a_fit_scores_one_extra_fold_only_when_it_needs_to(command):
    assert "extra fit" not in command("fit", "data=synthetic", "data.rows=80", "out=bare")
    assert "extra fit" in command("fit", "data=synthetic", "data.rows=80", "by=x2", "out=scored")
    assert len(json.loads(Path("scored/metrics.json").read_text())["glassbox"]["crps"]["folds"]) == 1
    assert not Path("bare/metrics.json").exists()
    assert load("bare").curves().equals(load("scored").curves())


def test_a_fit_without_scores_needs_no_folds(command, make_houses):
    make_houses(60).assign(year=2020 + np.arange(60) % 4).to_csv("houses.csv", index=False)
    command("fit", "data.path=houses.csv", "data.target=price", "data.time=year", "model=nam", "out=model")
    assert load("model").time == "year"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["predict", "run=model.safetensors", "data.path=new.csv"], {"pytorch_lightning", "sklearn"}),
        (["evaluate", "--help"], {"torch", "pandas"}),
    ],
)
def test_verbs_import_only_what_they_need(arguments, unwanted, house_model, new_houses, tmp_path):
    house_model.save(tmp_path)
    new_houses.to_csv(tmp_path / "new.csv")
    script = "import sys; from mnam.cli.main import main; assert not main(); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "") and not unwanted & set(done.stdout.split())
