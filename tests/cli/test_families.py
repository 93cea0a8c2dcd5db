"""Families, point masses and whole numbers on the command line, against Python."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_poisson_deviance

from mnam import load
from mnam.cli.main import main

CLAIMS = ("data.path=claims.csv", "data.target=claims")
CONF = Path(__file__).parents[2] / "examples" / "own_parts" / "conf"


@pytest.mark.parametrize(
    ("family", "change", "words"),
    [
        ("lognormal", lambda y: y.clip(upper=9), "lognormal, with a point mass at 0 and 9"),
        ("gaussian", lambda y: y.clip(0, 9).round(), "gaussian, with a point mass at 0 and 9"),
        ("negative_binomial", np.round, "negative_binomial."),
    ],
)
def test_quantiles_thresholds_and_coverage_agree(family, change, words, command, make_claims, make_estimator):
    x, y, _ = make_claims(family, zeros=0.3)
    x.assign(claims=(y := change(y))).to_csv("claims.csv", index=False)
    assert f"The family is {words}" in command("fit", *CLAIMS, f"family={family}", "k=3", "out=model")
    asked = ("above=-0.5,0,3,3.7,9", "quantiles=0.01,0.999")
    command("predict", "run=model", CLAIMS[0], *asked, "out=scored")
    table = pd.read_csv("scored/predictions.csv")
    d = make_estimator(family=family, k=3).fit(x, y).predict_distribution(x)
    assert_array_equal(
        table[["q01", "q05", "q50", "q95", "q99.9"]], d.quantile([0.01, 0.05, 0.5, 0.95, 0.999])
    )
    for threshold in (-0.5, 0, 3, 3.7, 9):
        assert_allclose(table[f"above_{threshold}"], 1 - d.cdf(threshold), atol=1e-12)
    assert (table["q01"] == 0).mean() > 0.9 and (table["above_-0.5"] == 1).all()
    if "point mass" in words:
        assert table["above_0"].mean() == pytest.approx((y > 0).mean(), abs=0.015)
    assert (table["above_9"] == 0).all() == ("point mass" in words)

    command("evaluate", *CLAIMS, f"family={family}", "k=3", "out=run")
    table, scores = (
        pd.read_csv("run/predictions.csv"),
        json.loads(Path("run/metrics.json").read_text())["glassbox"],
    )
    inside = table["y"].between(table["q05"], table["q95"]).groupby(table["fold"]).mean()
    assert_allclose(scores["coverage90"]["folds"], inside)


def test_a_grid_over_families_is_tabled_by_balance_and_deviance(command, make_claims, capsys):
    x, y, _ = make_claims("poisson")
    x.assign(claims=y).to_csv("claims.csv", index=False)
    command("evaluate", "-m", *CLAIMS, "family=gaussian,poisson,negative_binomial", "k=1", "out=grid")
    assert main(["table", "grid", "--format", "csv", "metrics=balance,deviance"]) == 0
    rows = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("run")
    assert len(rows) == 3 and rows.index[rows["deviance"].isna()].tolist() == ["model=mnam family=gaussian"]
    assert rows["balance_best"].idxmax() == (rows["balance"] - 1).abs().idxmin()
    assert rows["deviance_best"].fillna(0).astype(int).idxmax() == rows["deviance"].idxmin()
    (folder,) = Path("grid").glob("*poisson*")
    folds = [own for _, own in pd.read_csv(folder / "predictions.csv").groupby("fold")]
    expected = [
        (own["mean"].sum() / own["y"].sum(), mean_poisson_deviance(own["y"], own["mean"])) for own in folds
    ]
    assert_allclose(
        rows.loc["model=mnam family=poisson", ["balance", "deviance"]].tolist(), np.mean(expected, axis=0)
    )


@pytest.mark.parametrize("verb", ["fit", "evaluate"])
def test_a_target_that_the_family_cannot_have_leaves_no_folder(verb, command, make_claims):
    x, y, _ = make_claims("lognormal")
    x.assign(claims=y.mask(y.index == 9, -7.25)).to_csv("claims.csv", index=False)
    assert "'claims' holds -7.25" in command(verb, *CLAIMS, "family=lognormal", "out=run", fails=True)
    assert "Did you mean 'poisson'" in command(verb, *CLAIMS, "family=poison", "out=run", fails=True)
    assert not Path("run").exists()


def test_a_users_family_is_named_again_to_predict(command, make_claims, families):
    x, y, _ = make_claims("gamma", zeros=0.3)
    x.assign(claims=y).to_csv("claims.csv", index=False)
    own = ("--config-dir", str(CONF), "family=gamma")
    assert "gamma, with a point mass at 0" in command("fit", *CLAIMS, *own, "out=model")
    assert "already done" in command("fit", *CLAIMS, *own, "out=model")
    remedy = "+family._target_=my_family.Gamma"
    assert remedy in command("predict", "run=model", CLAIMS[0], "out=scored", fails=True)
    for naming in (own, [remedy]):
        command("predict", "run=model", CLAIMS[0], *naming, "out=scored", "overwrite=true")
        assert_array_equal(
            pd.read_csv("scored/predictions.csv")["mean"], load("model", families["gamma"]).predict(x)
        )
