"""The curves.csv recipe of 0.2.0 must give right numbers on a new file, or raise."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mnam.io.writing import write_csv

predict = runpy.run_path(str(Path(__file__).with_name("recipe.py")))["predict"]


@pytest.fixture
def fitted(make_claims, make_estimator, families, tmp_path):
    def fit(family, change=lambda y: y, zeros=0.0, **given):
        x, y, _ = make_claims(family, exposed="exposure" in given, zeros=zeros)
        model = make_estimator(family=families[family] if family == "gamma" else family, steps=4, **given)
        write_csv(model.fit(x, change(y)).curves(), path := tmp_path / "curves.csv")
        return model, x[:5], path

    return fit


@pytest.mark.parametrize("change", [np.positive, np.round])
def test_it_is_right_for_plain_gaussian_modes(change, fitted):
    model, x, path = fitted("gaussian", change)
    d, found = model.predict_distribution(x), [predict(path, row) for row in x.to_dict("records")]
    assert_allclose(found, np.stack([d.weights, d.means, d.stds], axis=1), rtol=1e-4)


@pytest.mark.parametrize(
    ("family", "given"),
    [
        *((name, {"k": 1}) for name in ("lognormal", "poisson", "negative_binomial", "gamma")),
        ("gaussian", {"zeros": 0.3}),
        ("gaussian", {"k": 1, "change": lambda y: y.clip(upper=6)}),
        ("gaussian", {"k": 1, "change": lambda y: y.clip(lower=2)}),
        ("gaussian", {"k": 1, "exposure": "years"}),
    ],
)
def test_it_raises_on_every_other_kind(family, given, fitted):
    _, x, path = fitted(family, **given)
    with pytest.raises((KeyError, ValueError)):
        predict(path, x.iloc[0].to_dict())
