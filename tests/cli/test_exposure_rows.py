"""Rows whose exposure is missing, zero or negative, on the command line and in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mnam import InputError, load

CLAIMS = ("data.path=claims.csv", "data.target=claims", "data.exposure=years", "family=poisson", "k=1")
NOTE = "Dropped 2 rows whose exposure 'years' is missing or 0, first row 4"


@pytest.fixture(scope="module")
def claims(make_claims):
    x, y, _ = make_claims("poisson", rows=120, exposed=True)
    x.loc[[3, 8], "years"] = np.nan, 0
    return x, y


@pytest.fixture(scope="module")
def model(claims, make_estimator):
    with pytest.warns(UserWarning, match=NOTE):
        return make_estimator(family="poisson", k=1, exposure="years").fit(*claims)


def test_rows_without_one_are_dropped_with_a_note(claims, model, command, make_estimator):
    x, y = claims
    x.assign(claims=y).to_csv("claims.csv", index=False)
    assert NOTE in command("fit", *CLAIMS, "out=model") and NOTE in model.notes_[0]
    x, y = x.drop([3, 8]), y.drop([3, 8])
    without = make_estimator(family="poisson", k=1, exposure="years").fit(x, y)
    for other in (load("model"), without):
        assert_array_equal(other.predict(x), model.predict(x))
    command("evaluate", *CLAIMS, "out=run")
    assert pd.read_csv("run/predictions.csv").query("mean.isna()")["row"].tolist() == [3, 8]


def test_a_negative_one_is_refused_in_training(claims, command, make_estimator):
    x, y = claims[0].assign(years=claims[0]["years"].mask(claims[0].index == 5, -1)), claims[1]
    x.assign(claims=y).to_csv("claims.csv", index=False)
    assert "exposure 'years' is negative in row 6" in command("fit", *CLAIMS, "out=model", fails=True)
    assert not Path("model").exists()
    with pytest.raises(InputError, match="exposure 'years' is negative in row 6"):
        make_estimator(exposure="years").fit(x, y)


def test_the_command_line_predicts_zero_for_zero_and_nothing_for_a_gap(claims, model, command):
    x, y = claims
    model.save("model.safetensors")
    x.assign(claims=y).to_csv("new.csv", index=False)
    printed = command(
        "predict", "run=model.safetensors", "data.path=new.csv", "above=0", "explain=true", "out=new"
    )
    table, parts = pd.read_csv("new/predictions.csv"), pd.read_csv("new/explanations.csv")
    assert "1 row empty whose exposure 'years' is missing, first row 4" in printed
    assert len(table) == len(x) and table.iloc[3, 1:].isna().all()
    assert (table.loc[8, ["mean", "std", "q05", "q95", "above_0"]] == 0).all()
    assert_allclose(table["mean"].drop(3), model.predict(x.drop(3)), rtol=1e-12)
    assert_allclose(parts.groupby("row")["mean"].sum().reindex(table["row"]), table["mean"], rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x.assign(years=-x["years"]), "exposure 'years' is negative in row 1"),
        (lambda x: x.drop(columns="years"), "'years'"),
    ],
)
def test_prediction_refuses_a_negative_or_absent_exposure(change, words, claims, model, command):
    model.save("model.safetensors")
    (x := change(claims[0])).to_csv("new.csv", index=False)
    assert words in command("predict", "run=model.safetensors", "data.path=new.csv", "out=new", fails=True)
    assert not Path("new").exists()
    with pytest.raises(InputError, match=words):
        model.predict(x)


def test_python_predicts_zero_for_zero_and_refuses_a_gap(claims, model):
    assert model.predict(claims[0][8:9]).tolist() == [0]
    with pytest.raises(InputError, match="exposure 'years' is missing in row 4"):
        model.predict(claims[0])


def test_prediction_cannot_take_its_exposure_from_another_column(claims, model, command):
    model.save("model.safetensors")
    claims[0].to_csv("new.csv", index=False)
    error = command("predict", "run=model.safetensors", "data.path=new.csv", "data.exposure=x", fails=True)
    assert "takes its exposure from the column 'years'" in error


def test_its_unit_does_not_matter_and_an_array_names_it_by_position(claims, make_estimator):
    x, y = claims[0].drop([3, 8])[["years", "x"]].to_numpy(), claims[1].drop([3, 8])
    found = [
        make_estimator(family="poisson", k=1, exposure="0").fit(own, y).predict(own)
        for own in (x, x * [1000, 1])
    ]
    assert_allclose(*found, rtol=1e-3)
