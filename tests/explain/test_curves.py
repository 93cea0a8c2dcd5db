import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from mnam import InputError
from mnam.io.writing import write_csv


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"gate": "mlp", "time": "sold"},
        {"model": "nam", "periodic": "sold:7d:2"},
        {"model": "pnam"},
    ],
    ids=str,
)
def model(request, make_estimator, make_houses):
    houses = make_houses()
    return make_estimator(family="gaussian", **request.param).fit(
        houses.drop(columns="price"), houses["price"]
    )


def test_the_terms_add_up_to_each_mode(model, new_houses):
    table, d = model.explain(new_houses), model.predict_distribution(new_houses)
    assert list(table) == ["row", "mode", "term", "mean", "variance", "logit"]
    assert (table["term"] == "intercept").sum() == d.means.size
    sums = table.groupby(["row", "mode"])[["mean", "variance", "logit"]].sum().unstack()
    assert_allclose(sums["mean"], d.means, rtol=1e-4)
    assert_allclose(sums["variance"], d.stds**2, rtol=1e-4)
    assert_allclose(softmax(sums["logit"], axis=1), d.weights, rtol=1e-4)


def test_the_example_in_the_docs_recomputes_predictions_from_curves_csv(model, new_houses, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert not re.search("mnam|torch|pandas", source)
    exec(source, example := {})
    write_csv(model.curves(), path := tmp_path / "curves.csv")
    rows = new_houses.astype(object).where(new_houses.notna(), None).to_dict("records")
    found, d = (
        np.array([example["predict"](path, row) for row in rows]),
        model.predict_distribution(new_houses),
    )
    assert_allclose(found, np.stack([d.weights, d.means, d.stds], axis=1), rtol=1e-4)


def test_curves_are_centred_on_the_rows_that_their_mode_serves(model, make_houses):
    houses = make_houses()
    served = model.predict_distribution(houses).posterior(houses["price"])
    parts = model.explain(houses).query("term != 'intercept'")
    for (mode, _), own in parts.groupby(["mode", "term"]):
        centres = np.average(own[["mean", "logit"]], axis=0, weights=served[:, mode])
        assert_allclose(centres / [houses["price"].std(), 1], 0, atol=1e-4)
    curves = model.curves().query("kind != 'intercept'").groupby(["term", "mode"])
    assert (curves["variance"].min() == 0).all()
    assert_allclose(curves["support"].sum().unstack() - served.sum(axis=0), 0, atol=0.01)
    assert (np.diff(houses["price"] @ served / served.sum(axis=0)) > 0).all()


def test_an_unseen_level_and_a_new_gap_are_neutral(model, new_houses):
    parts = model.explain(new_houses).set_index(["row", "term"]).sort_index()["mean"]
    assert_allclose([parts[0, "town"], parts[1, "size"]], 0, atol=1e-3)


def test_importance_is_the_mean_absolute_contribution_to_the_serving_mode(house_model, make_houses):
    houses = make_houses()
    served = house_model.predict_distribution(houses).posterior(houses["price"])
    parts = house_model.explain(houses).query("term != 'intercept'")
    weighted = parts["mean"].abs() * served[parts["row"], parts["mode"]] / len(houses)
    found = house_model.importances().set_index("term")["importance"]
    assert found.is_monotonic_decreasing and found.index[0] == "size"
    ratio = found / weighted.groupby(parts["term"]).sum()
    assert_allclose(ratio.drop(["size", "sold"]), 1, rtol=1e-4)
    # These two have rows between knots, which count at the knots.
    assert 1 - 1e-4 < ratio["size"] < 1.02 and ratio["sold"] > 1 - 1e-4


@pytest.mark.parametrize("family", ["gaussian", "lognormal"])
def test_an_ensemble_can_be_read_only_with_one_mode(family, make_estimator, make_houses):
    x, y = make_houses()[["size", "town"]], make_houses()["price"]
    with pytest.raises(InputError, match="predictor=glassbox"):
        make_estimator(family=family, predictor="ensemble").fit(x, y).explain(x)
    model = make_estimator(family=family, predictor="ensemble", k=1).fit(x, y)
    assert_allclose(model.explain(x).groupby("row")["mean"].sum(), model.predict(x), rtol=1e-4)
