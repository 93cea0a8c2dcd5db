"""What a fit must give for every family. One model of each kind is shared by all the checks."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.special import softmax

from mnam import InputError, load
from mnam.fitting import fit as fitting

GAMMA = "my_family.Gamma"
FAMILIES = ["gaussian", "lognormal", "poisson", "negative_binomial", "gamma"]
KINDS = [
    *(f"{name} k=2 algorithm=st" for name in FAMILIES),
    *(f"{name} k=3 algorithm=ht gate=mlp exposed weighted" for name in FAMILIES),
    *(f"{name} k=1 concurvity=0.1 weighted" for name in FAMILIES),
    *(f"{name} model=nam exposed" for name in FAMILIES),
    "poisson model=pnam",
    "lognormal model=pnam zeros",
    "lognormal model=nam zeros exposed",
    "lognormal k=auto zeros exposed",
    "lognormal k=3 algorithm=ht zeros capped",
    "gaussian k=3 zeros capped whole",
    "gaussian k=1 capped",
    "gaussian k=2 zeros exposed",
    "gamma k=2 zeros exposed",
]


def named(family):
    return GAMMA if family == "gamma" else family


@pytest.fixture(scope="module", params=KINDS)
def fitted(request, make_claims, make_estimator, families):
    family, *words = request.param.split()
    given = dict(word.split("=") for word in words if "=" in word)
    x, y, truth = make_claims(family, exposed="exposed" in words, zeros=0.4 * ("zeros" in words))
    y = y.clip(0, y.quantile(0.9)) if "capped" in words else y
    y = y.round() if "whole" in words else y
    weights = np.where(y > y.median(), 2.0, 1.0) if "weighted" in words else None
    exposure = "years" if "exposed" in words else None
    model = make_estimator(family=named(family), exposure=exposure, steps=30, **given).fit(x, y, weights)
    return SimpleNamespace(model=model, family=family, x=x, y=y, truth=truth, weights=weights)


def distributions(model, x):
    features = model.fitted_.schema.apply(x)
    return [model.fitted_.distribution(features, predictor) for predictor in ("ensemble", "glassbox")]


def test_both_predictors_learn_the_mean_and_give_every_row_a_probability(fitted):
    link = "identity" if fitted.family == "gaussian" else "log"
    assert (fitted.model.family_, fitted.model.link_) == (fitted.family, link)
    for d in distributions(fitted.model, fitted.x):
        assert np.corrcoef(d.mean(), fitted.truth)[0, 1] > (0.6 if (fitted.y == 0).mean() > 0.3 else 0.8)
        assert_allclose(d.weights.sum(axis=1), 1, rtol=1e-6)
        assert d.log_prob(fitted.y).min() > -50
        assert link == "identity" or d.quantile(0.001).min() >= 0


def test_the_weighted_total_and_the_share_on_each_pile_are_right(fitted):
    for d in distributions(fitted.model, fitted.x):
        predicted, actual = np.average([d.mean(), fitted.y], axis=1, weights=fitted.weights)
        assert predicted == pytest.approx(actual, rel=0.01)
        for pile in fitted.model.fitted_.target.likelihood.support.piles:
            assert (d.cdf(pile) - d.cdf_below(pile)).mean() == pytest.approx(
                (fitted.y == pile).mean(), abs=0.015
            )


def test_the_terms_add_up_to_each_mode(fitted):
    table, d = fitted.model.explain(fitted.x), fitted.model.predict_distribution(fitted.x)
    by_mode = table.groupby(["row", "mode"])
    assert set(table["term"]) == {"intercept", "x", "region"} and table.notna().all(axis=None)
    assert_allclose(by_mode["mean"].sum().unstack(), d.means, rtol=1e-4, atol=1e-4)
    assert_allclose(by_mode["variance"].sum().unstack(), d.stds**2, rtol=1e-3, atol=1e-4)
    assert_allclose(softmax(by_mode["logit"].sum().unstack(), axis=1), d.weights, rtol=1e-4, atol=1e-7)
    assert ("multiplier" in table) == (fitted.model.link_ == "log")
    if "multiplier" in table:
        assert_allclose(by_mode["multiplier"].prod().unstack(), d.means, rtol=1e-4, atol=1e-4)


def test_a_loaded_model_predicts_and_explains_exactly_as_the_saved_one(fitted, tmp_path):
    model, x = fitted.model, fitted.x[:40]
    model.save(tmp_path)
    loaded = load(tmp_path, family=GAMMA if fitted.family == "gamma" else None)
    assert (loaded.family, loaded.family_, loaded.exposure) == (model.family, model.family_, model.exposure)
    for found, expected in zip(distributions(loaded, x), distributions(model, x), strict=True):
        for measure in (lambda d: d.mean(), lambda d: d.quantile([0.1, 0.95]), lambda d: d.sample(3, 0)):
            assert_array_equal(measure(found), measure(expected))
    for table in ("curves", "importances", "modes"):
        assert_frame_equal(getattr(loaded, table)(), getattr(model, table)(), check_exact=True)
    assert np.isfinite(model.importances().drop(columns="term")).all(axis=None)


def test_only_an_exposure_scales_the_mean(fitted):
    factor = 0.5 if fitted.model.exposure else 1
    halved = fitted.x.assign(years=fitted.x.get("years", 1) / 2)
    for half, whole in zip(*(distributions(fitted.model, x) for x in (halved, fitted.x)), strict=True):
        assert_allclose(half.mean(), factor * whole.mean(), rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_curves_under_a_log_link_are_the_true_multipliers(family, make_claims, make_estimator, families):
    x, y, _ = make_claims(family, rows=1500, exposed=True)
    model = make_estimator(family=named(family), exposure="years", k=1, steps=60, predictor="ensemble")
    regions = model.fit(x, y).curves().set_index("level")["multiplier"]
    assert regions["north"] / regions["south"] == pytest.approx(1.5, rel=0.08)


def test_totals_are_left_alone_without_balance(make_claims, make_estimator):
    x, y, _ = make_claims("lognormal")
    off, on = (
        make_estimator(family="lognormal", k=1, steps=2, options={"family.balance": balance}).fit(x, y)
        for balance in (False, True)
    )
    assert abs(off.predict(x).sum() / y.sum() - 1) > 0.03 > 0.01 > abs(on.predict(x).sum() / y.sum() - 1)


def test_a_target_is_refused_before_any_training(make_claims, make_estimator, monkeypatch):
    x, y, _ = make_claims("poisson")
    monkeypatch.delattr(fitting, "train")
    with pytest.raises(InputError, match=r"'claims' holds 2\.5"):
        make_estimator(family="poisson").fit(x, y.mask(y.index == 7, 2.5))


def test_a_users_family_is_imported_only_when_named_again(
    make_claims, make_estimator, families, tmp_path, monkeypatch
):
    x, y, _ = make_claims("gamma")
    model = make_estimator(family=families["gamma"], k=1).fit(x, y)
    model.save(tmp_path)
    for name in (families["gamma"], GAMMA, "my_family:Gamma"):
        assert_array_equal(load(tmp_path, family=name).predict(x), model.predict(x))
    (tmp_path / "my_family.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_family")
    for name in (None, "lognormal", "my_family.Other"):
        with pytest.raises(InputError, match="needs the family my_family:Gamma"):
            load(tmp_path, family=name)
    assert "my_family" not in sys.modules


@pytest.mark.parametrize("exposure", [None, "years"])
@pytest.mark.parametrize("family", ["auto", "lognormal"])
def test_a_fixed_amount_that_is_paid_or_not(family, exposure, make_claims, make_estimator):
    x, y, _ = make_claims("lognormal", exposed=True, zeros=0.5)
    y = 7.5 * (y > 0)
    d = make_estimator(family=family, exposure=exposure).fit(x, y).predict_distribution(x)
    assert d.mean().sum() == pytest.approx(y.sum(), rel=0.01) and d.log_prob(y).mean() > -10
