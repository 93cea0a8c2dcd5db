import html
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mnam import plots
from mnam.columns.dataset import Dataset
from mnam.evaluation.rivals import LINEAR
from mnam.explain.modes import reasons
from mnam.report.evidence import MODEL, Evidence, given_evidence
from mnam.report.report import render
from mnam.report.view import View
from mnam.terms.axes import Knots, Levels
from mnam.terms.encoder import Encoder
from mnam.terms.term import Term


def words(page):
    body = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<.*?>", "", body, flags=re.DOTALL)).split())


def numbers(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1], parse_constant=pytest.fail)


@pytest.fixture
def run(command):
    def run(table, verb, *arguments):
        table.to_csv("table.csv", index=False)
        command(verb, "data.path=table.csv", f"data.target={table.columns[-1]}", "out=run", *arguments)
        return Path("run")

    return run


@pytest.fixture
def page_of(run):
    return lambda *given: (run(*given, "report=true") / "report.html").read_text(encoding="utf-8")


def test_fit_reports_held_out_scores_beside_a_baseline(page_of, make_houses):
    page = page_of(make_houses(), "fit", "by=town")
    text, mae = words(page), json.loads(Path("run/metrics.json").read_text())["glassbox"]["mae"]["mean"]
    assert "one extra fit on fold 0, which left 120 rows out" in text
    assert f"{mae:.4g}" in text and "Linear baseline" in text
    assert "Results by town" in text and "associations, not causes" in text
    terms = {term["name"]: term for term in numbers(page)["terms"]}
    assert terms["age"]["labels"] == ["(missing)"] and terms["sold"]["isDate"]
    assert not re.search(r"(src|href)=.(?!#|data:)", page)
    assert {"curves.png", "training.png"} <= {path.name for path in Path("run").iterdir()}


def test_in_time_order_the_last_fold_stands_for_the_run(page_of, make_houses):
    options = ("data.time=sold", "model=nam", "overwrite=true")
    assert "one extra fit on fold 1," in words(page_of(make_houses(), "fit", *options))
    assert json.loads(Path("run/metrics.json").read_text())["fold_rows"][0][0] > 150
    assert "those of fold 1's model" in words(page_of(make_houses(), "evaluate", *options))
    assert pd.read_csv("run/curves.csv")["support"][0] > 150


def test_real_rows_appear_only_when_asked_for(page_of, make_houses):
    table = make_houses()
    table.insert(0, "owner", [f"person-{row}" for row in range(len(table))])
    table.loc[0, "town"] = "Hamlet"
    page = page_of(table, "fit", "data.id=owner", "by=town")
    assert "person-" not in page and "Hamlet" not in page
    assert not any(f"{price:.6f}" in page for price in table["price"])

    page = page_of(table, "fit", "data.id=owner", "by=town", "report_rows=2")
    real = [row for row in numbers(page)["rows"] if "actual" in row]
    assert [row["name"] for row in real] == ["Row 0: person-0", "Row 1: person-1"]
    assert real[1]["actual"] == pytest.approx(table["price"][1]) and "2 real rows" in words(page)


@pytest.mark.parametrize(
    ("arguments", "said", "absent"),
    [
        (["model=linear"], "always guessing the average", "Linear baseline"),
        (["model=nam"], "those of fold 0's model", "Variance"),
        (["model=pnam", "predictor=ensemble"], "Variance", "Log-odds"),
        (["predictor=ensemble", "gate=mlp"], "curves of one member", "taken apart"),
    ],
)
def test_each_kind_of_model_gets_its_own_sections(page_of, make_houses, arguments, said, absent):
    text = words(page_of(make_houses(), "evaluate", *arguments))
    assert "2-fold cross-validation" in text and said in text and absent not in text
    assert Path("run/curves.png").exists() == (arguments != ["model=linear"])


def test_without_a_report_fit_still_draws_its_curves(run, make_houses):
    names = {path.name for path in run(make_houses(), "fit").iterdir()}
    assert "curves.png" in names and not names & {"report.html", "training.png"}


def test_a_pile_of_zeros_and_twin_columns_are_named(page_of):
    rng = np.random.default_rng(0)
    fare, payment = rng.uniform(5, 50, 400), rng.choice(["cash", "card"], 400)
    tip = (payment == "card") * rng.normal(fare / 5, 0.3)
    table = pd.DataFrame({"fare": fare, "miles": fare + rng.random(400), "payment": payment, "tip": tip})
    text = words(page_of(table, "fit", "model=nam", "family=gaussian", "steps=60"))
    assert re.search(r"tip is exactly 0 in \d+% of all rows: in 100% of the rows where payment is cash", text)
    assert "should not be read alone: fare with miles" in text


@pytest.mark.parametrize(("overlap", "is_claimed"), [(0.01, True), (0.4, False)])
def test_groups_are_claimed_only_for_modes_that_stand_apart(house_model, overlap, is_claimed):
    model = house_model.fitted_
    support = model.findings.support.copy()
    support[0] = 120
    findings = replace(model.findings, overlap=np.array([[1, overlap], [overlap, 1]]), support=support)
    text = words(render(View(replace(model, findings=findings)), Evidence("price")).html)
    assert ("separate groups" in text) == is_claimed
    assert ("They overlap" in text) != is_claimed


def test_modes_with_one_selector_are_told_apart(house_model):
    model = house_model.fitted_
    terms = (
        Term("smoker", (Levels("smoker", levels=("no", "yes")),), (900, 100, 0, 0)),
        Term("bmi", (Knots("bmi", knots=(30, 40)),)),
    )
    smoker, bmi = [[900, 0, 0], [0, 50, 50], [0, 0, 0], [0, 0, 0]], [[450, 50, 0], [450, 0, 50], [0, 0, 0]]
    three = model.predictors["glassbox"]
    three = replace(three, log_prior=three.log_prior[:, [0, 1, 1]])
    findings = replace(model.findings, support=np.array([[900, 50, 50], *smoker, *bmi]))
    found = reasons(replace(model, encoder=Encoder(terms), predictors={"glassbox": three}, findings=findings))
    assert [list(table["where"]) for table in found] == [
        ["smoker is no"],
        ["smoker is yes", "bmi is at most 30"],
        ["smoker is yes", "bmi is over 30"],
    ]


def test_trends_seasons_tails_and_many_levels_are_drawn_where_the_rows_are(make_estimator):
    rng, hour = np.random.default_rng(0), np.arange(900.0)
    X = pd.DataFrame({"hour": hour, "shop": [f"s{i % 150}" for i in range(900)], "size": rng.random(900)})
    X.loc[0, "size"] = 1e4
    model = make_estimator(time="hour", periodic=["hour:24:2"]).fit(X, hour / 100 + rng.random(900))
    terms = {term["name"]: term for term in numbers(plots.report(model).html)["terms"]}
    assert [terms["hour (trend)"]["x"][end] for end in (0, -1)] == [0, 899]
    assert terms["hour (period 24)"]["x"][-1] == 24
    assert terms["shop"]["note"] == "12 of 150 levels" and len(terms["shop"]["labels"]) == 12
    assert terms["size"]["x"][-1] <= 1 and terms["size"]["note"]


def test_a_notebook_shows_the_report_in_a_frame(house_model, make_houses, tmp_path):
    houses = make_houses(50, seed=3)
    report = plots.report(house_model, houses.drop(columns="price"), houses["price"])
    report.save(tmp_path / "report.html")
    assert "the 50 rows given" in words((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', report._repr_html_())[1]) == report.html


@pytest.mark.parametrize(
    ("kind", "said", "absent"),
    [
        (
            "amounts",
            ["lognormal family", "times one multiplier", "mean deviance", "over actual"],
            ["plus one"],
        ),
        ("claims", ["two parts", "exactly 0", "for years = 1", "at least 90%"], ["separate groups"]),
        ("rare", ["Poisson family", "for years = 1", "at least 90%"], ["Variance", "dotted", "too narrow"]),
        ("busy", ["negative binomial family", "chance, and ±", "Variance"], ["dotted"]),
        ("own", ["a family of your own", "by decile"], ["bell curve", "deviance", "over actual", "at least"]),
    ],
)
def test_the_words_fit_the_family(fitted, kind, said, absent):
    text = words(plots.report(*fitted(kind)).html)
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in absent if phrase in text] == []


@pytest.mark.parametrize(
    ("deviance", "headline"), [(True, "50% less error (mean deviance)"), (False, "20% less error (RMSE)")]
)
def test_predicting_too_little_cannot_win_the_headline(fitted, deviance, headline):
    def scores(**means):
        """Without `nll` and `balance`, as older runs may be."""
        return {
            name: {"mean": x, "std": 0, "folds": [x]}
            for name, x in means.items()
            if deviance or name != "deviance"
        }

    model, X, y = fitted("claims")
    own = scores(mae=2, rmse=4, deviance=1, coverage90=0.9)
    rival = scores(mae=1, rmse=5, deviance=2, coverage90=0.9)
    evidence = given_evidence(model.fitted_, Dataset(model._features(X), y.to_numpy()))
    evidence = replace(evidence, scores={MODEL: own, LINEAR: rival})
    assert headline in words(render(View(model.fitted_), evidence).html)
