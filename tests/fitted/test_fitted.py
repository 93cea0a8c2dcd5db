import pandas as pd
from numpy.testing import assert_allclose

from mnam.fitted import model as fitted


def test_many_rows_are_predicted_in_bounded_blocks_with_the_same_result(house_model, new_houses, monkeypatch):
    model = house_model.fitted_.as_ensemble()
    features = model.schema.apply(pd.concat([new_houses] * 50))
    whole = model.distribution(features)
    monkeypatch.setattr(fitted, "BLOCK_CELLS", 1000)
    assert max(block.means.size for block in model.blocks(features)) <= 1000 < whole.means.size
    for part in ("weights", "means", "stds"):
        assert_allclose(getattr(model.distribution(features), part), getattr(whole, part), rtol=1e-5)


def test_an_ensemble_of_nams_predicts_one_gaussian_with_its_residual_spread(make_estimator, make_houses):
    x, y = make_houses()[["size", "garden"]], make_houses()["price"]
    d = (
        make_estimator(model="nam", family="gaussian", members=5, steps=60, predictor="ensemble")
        .fit(x, y)
        .predict_distribution(x)
    )
    assert d.stds.shape == (240, 1) and d.stds.min() == d.stds.max()
    assert 0.9 < d.stds[0, 0] / (d.mean() - y).std() < 1.4
