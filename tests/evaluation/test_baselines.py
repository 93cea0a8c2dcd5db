"""The baselines under every family, with and without an exposure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import PoissonRegressor

from mnam.columns.prepare import prepare
from mnam.config.plain import from_plain
from mnam.config.settings import DataSettings, FitSettings
from mnam.errors import InputError
from mnam.evaluation.baselines import fit_baseline

MODELS = {
    "linear": {"name": "linear"},
    "gbt": {"name": "gbt", "options": {"max_iter": 25, "max_leaf_nodes": 4, "learning_rate": 0.3}},
    "ebm": {
        "name": "ebm",
        "pairs": False,
        "options": {"outer_bags": 1, "max_rounds": 20, "learning_rate": 0.3, "n_jobs": 1, "max_bins": 16},
    },
    "plug-in": {"_target_": "sklearn.tree.DecisionTreeRegressor", "min_samples_leaf": 40},
}
FAMILIES = ["gaussian", "lognormal", "lognormal with zeros", "poisson", "negative_binomial", "gamma"]


@pytest.fixture
def claims(make_claims, families):
    def make(family, exposed=False, rows=600):
        x, y, truth = make_claims(family.split()[0], rows, exposed=exposed, zeros=0.3 * ("zeros" in family))
        settings = DataSettings(target="claims", exposure="years" if exposed else None)
        return prepare(x.assign(claims=y), settings).dataset, truth

    return make


def fitted(data, model, family):
    node = {"_target_": "my_family.Gamma"} if family == "gamma" else {"name": family.split()[0]}
    return fit_baseline(data, from_plain(FitSettings, {"model": model, "family": node}))


@pytest.mark.parametrize("exposed", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("model", MODELS)
def test_it_learns_the_mean_and_the_spread(model, family, exposed, claims):
    data, truth = claims(family, exposed)
    baseline = fitted(data, MODELS[model], family)
    (d,) = baseline.blocks(data.features)
    assert baseline.target.family.name == family.split()[0] and np.corrcoef(d.mean(), truth)[0, 1] > 0.8
    assert d.mean().sum() == pytest.approx(data.target.sum(), rel=0.05)
    assert 0.8 < ((d.cdf(data.target) >= 0.05) & (d.cdf_below(data.target) < 0.95)).mean() < 0.99
    assert np.isfinite(d.log_prob(data.target)).all()
    if "zeros" in family:
        assert d.cdf(0).mean() == pytest.approx((data.target == 0).mean(), abs=0.02)
    if exposed:
        (half,) = baseline.blocks(data.features.assign(years=data.features["years"] / 2))
        assert_allclose(half.mean(), d.mean() / 2, rtol=1e-8)


def test_the_linear_baseline_for_counts_is_a_glm_with_an_offset(claims):
    data, _ = claims("poisson", exposed=True, rows=3000)
    x, years = np.c_[data.features["x"], data.features["region"] == "north"], data.features["years"]
    glm = PoissonRegressor(alpha=0).fit(x, data.target / years, sample_weight=years)
    (d,) = fitted(data, MODELS["linear"], "poisson").blocks(data.features)
    assert_allclose(d.mean(), glm.predict(x) * years, rtol=0.02)


@pytest.mark.parametrize("family", ["lognormal with zeros", "poisson", "negative_binomial"])
def test_auto_finds_the_family_of_the_data(family, claims):
    baseline = fitted(claims(family, rows=3000)[0], MODELS["linear"], "auto")
    assert baseline.target.family.name == family.split()[0]


def test_a_regressor_without_weights_cannot_take_an_exposure(claims):
    with pytest.raises(InputError, match=r"no sample weights.*data\.exposure"):
        fitted(claims("poisson", True)[0], {"_target_": "sklearn.neighbors.KNeighborsRegressor"}, "poisson")
