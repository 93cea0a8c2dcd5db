import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mnam import MNAMRegressor, plots
from mnam.datasets import generated

pytestmark = pytest.mark.verify

ODDS = generated.FOUR_CURVE_REPEATS / generated.FOUR_CURVE_REPEATS.sum(axis=1, keepdims=True)


def true_nll(frame):
    means = generated.four_curves(frame["x1"].to_numpy())
    densities = norm.pdf(frame[["y"]].to_numpy(), means, generated.FOUR_CURVE_NOISE)
    return -np.log((ODDS[frame["x2"].astype(int)] * densities).sum(axis=1)).mean()


def test_ten_modes_reach_the_true_likelihood(scores):
    truth = true_nll(generated.synthetic(None, np.random.default_rng(0)))
    print(f"true NLL {truth:.4f}")
    assert scores("data=synthetic", "k=10", "predictor=ensemble")["ensemble"]["nll"] <= truth + 0.03


@pytest.mark.parametrize("k", ["auto", 4])
def test_the_four_curves_are_recovered(k):
    recovered = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        train, test = generated.synthetic(None, rng), generated.synthetic(None, rng)
        model = MNAMRegressor(k=k, random_state=seed).fit(train[["x1", "x2"]], train["y"])
        found = model.predict_distribution(test)
        excess, worst = -found.log_prob(test["y"]).mean() - true_nll(test), np.inf
        if model.n_modes_ == 4:
            errors = found.means - generated.four_curves(test["x1"].to_numpy())[:, [0, 1, 3, 2]]
            occurs = ODDS[test["x2"].astype(int)][:, [0, 1, 3, 2]] > 0
            worst = np.sqrt((errors**2 * occurs).sum(axis=0) / occurs.sum(axis=0)).max()
        print(f"k={k} seed {seed}: {model.n_modes_} modes, worst RMS {worst:.3f}, NLL {excess:+.3f}")
        recovered += worst <= 0.15 and excess <= 0.05
    assert recovered >= 9


def additive(rows, seed, noise):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-2, 2, (rows, 4)), columns=list("abcd"))
    return X, np.sin(2 * X["a"]) + X["b"] ** 2 / 2 + X["c"] + getattr(rng, noise)(size=rows)


@pytest.mark.parametrize("rows", [500, 2000, 10_000])
def test_gaussian_noise_gives_one_mode(rows):
    assert MNAMRegressor().fit(*additive(rows, rows, "normal")).n_modes_ == 1


@pytest.mark.parametrize("rows", [500, 2000, 10_000])
def test_skewed_noise_gives_no_subgroups(rows, tmp_path):
    X, y = additive(rows, rows, "lognormal")
    model = MNAMRegressor().fit(X, y)
    print(model.modes())
    plots.report(model, X, y).save(tmp_path / "report.html")
    assert model.modes()["group"].nunique() == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_rare_side_effect_is_found(seed):
    frame = generated.side_effect(None, np.random.default_rng(seed))
    modes = MNAMRegressor(random_state=seed).fit(frame[["dose", "age"]], frame["y"]).modes()
    print(modes)
    rare = modes.iloc[-1]
    assert 0.007 <= rare["share"] <= 0.013 and (modes["group"] == rare["group"]).sum() == 1
