import logging
import os
import pickle
import random
import signal
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mnam import InputError, MNAMRegressor, load

EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Knots, batches and validation rows are drawn from rows, so a weight is not a repeated row."
    ),
}


@pytest.fixture
def xy():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 3))
    return x, rng.normal(3 * x[:, 0] - x[:, 2], 0.3)


@parametrize_with_checks(
    [MNAMRegressor(members=2, steps=20, k=2, spare_modes=0)], expected_failed_checks=lambda _: EXEMPT
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation(make_estimator, xy):
    assert cross_val_score(make_pipeline(StandardScaler(), make_estimator(steps=60)), *xy, cv=2).min() > 0.8


def global_state():
    loggers = [logging.getLogger(name) for name in (None, "pytorch_lightning", "lightning_fabric")]
    return {
        "generators": pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy())),
        "environment": dict(os.environ),
        "logging": [(logger.level, logger.propagate, logger.handlers[:]) for logger in loggers],
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "warnings": (warnings.filters[:], warnings.showwarning, np.geterr()),
        "torch": (
            *(torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()),
            *(torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.benchmark),
            *(torch.get_float32_matmul_precision(), torch.is_anomaly_enabled()),
            (torch.tensor(1e-39) * 1).item(),  # Zero if denormals are being flushed.
        ),
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("house_model")  # So that Lightning's import is over.
@pytest.mark.parametrize("random_state", [0, None])
def test_it_is_quiet_and_leaves_no_trace(
    make_estimator, xy, random_state, tmp_path, monkeypatch, capfd, caplog
):
    monkeypatch.chdir(tmp_path)
    with torch.no_grad():
        before = global_state()
        model = make_estimator(gate="mlp", random_state=random_state).fit(*xy)
        model.predict_distribution(xy[0]).sample(2), model.explain(xy[0])
        assert global_state() == before
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "") and not caplog.records


def test_torchs_default_type_does_not_change_the_model(make_estimator, xy):
    expected = make_estimator().fit(*xy).predict(xy[0])
    torch.set_default_dtype(torch.float64)
    try:
        assert_allclose(make_estimator().fit(*xy).predict(xy[0]), expected, rtol=1e-5)
    finally:
        torch.set_default_dtype(torch.float32)


def test_predicting_draws_nothing_from_the_users_generator(make_estimator, xy):
    model = make_estimator(random_state=np.random.RandomState(0)).fit(*xy)
    before = pickle.dumps(model.random_state)
    model.predict(xy[0])
    assert pickle.dumps(model.random_state) == before


def test_the_ways_to_predict_agree(house_model, new_houses):
    d = house_model.predict_distribution(new_houses)
    assert d.weights.shape == d.means.shape == d.stds.shape == (40, house_model.n_modes_)
    assert_array_equal(house_model.predict(new_houses), d.mean())
    low, high = house_model.predict_interval(new_houses, 0.8).T
    assert_allclose([d.cdf(low), d.cdf(high)], np.tile([[0.1], [0.9]], 40), atol=1e-6)
    assert house_model.predict(new_houses[:0]).shape == (0,) and house_model.explain(new_houses[:0]).empty


def test_columns_match_by_name_and_a_missing_one_is_named(house_model, new_houses):
    expected = house_model.predict(new_houses)
    shuffled = new_houses.iloc[:, ::-1].assign(extra=1).rename(columns={"size": " Size"}).set_axis([7] * 40)
    assert_array_equal(house_model.predict(shuffled), expected)
    assert_array_equal(house_model.predict(new_houses.to_numpy()), expected)
    with pytest.raises(InputError, match="lacks 'town'"):
        house_model.predict(new_houses.drop(columns="town"))


@pytest.mark.parametrize("labels", [pd.RangeIndex(1, 4), [2, 0, 1], [10, 20, 30]], ids=str)
def test_numbered_columns_match_by_number_or_else_by_position(make_estimator, xy, labels, tmp_path):
    x, y = xy
    frame = pd.DataFrame(x, columns=labels)
    expected, model = make_estimator().fit(x, y).predict(x), make_estimator().fit(frame, y)
    model.save(tmp_path / "model")
    for estimator in (model, load(tmp_path / "model")):
        for table in (frame, frame.iloc[:, ::-1], x):
            assert_array_equal(estimator.predict(table), expected)


def test_what_is_new_is_flagged_and_curves_are_flat_beyond_their_range(house_model, new_houses, make_houses):
    flags = house_model.flags(new_houses)[:4].tolist()
    assert flags == ["town: unseen", "size: missing", "size: out of range", "sold: out of range"]
    assert not any(house_model.flags(make_houses()))
    largest = new_houses.assign(size=make_houses()["size"].max())
    assert house_model.predict(new_houses)[2] == house_model.predict(largest)[2]


def test_dates_far_from_today_are_predicted(house_model, new_houses):
    ancient = new_houses[4:6].assign(sold=np.array(["1500-01-01", "9999-12-31"], dtype="datetime64[s]"))
    assert np.isfinite(house_model.predict(ancient)).all() and all(house_model.flags(ancient))


def test_a_placeholder_date_can_be_trained_on(make_estimator, make_houses):
    houses = make_houses().astype({"sold": "datetime64[s]"})
    houses.loc[0, "sold"] = np.datetime64("9999-12-31")
    assert np.isfinite(make_estimator().fit(houses[["sold"]], houses["price"]).predict(houses)).all()


def test_rows_of_weight_zero_are_not_seen_at_all(make_estimator, xy):
    x, y = xy
    weighted = make_estimator().fit(x, np.where(np.arange(120) < 80, y, 1e3), np.arange(120) < 80)
    assert_array_equal(weighted.predict(x), make_estimator().fit(x[:80], y[:80]).predict(x))


def test_groups_and_time_reach_the_validation_split(make_estimator, xy):
    x, y = xy
    with pytest.raises(InputError, match="at least two groups"):
        make_estimator().fit(x, y, groups=["one"] * 120)
    timed = make_estimator(time="t").fit(pd.DataFrame(x, columns=[*"tab"]), y)
    assert set(timed.importances()["term"]) == {"t (trend)", "a", "b"}


def test_columns_that_say_nothing_change_nothing(make_estimator, xy):
    x, y = xy
    padded = np.c_[x, x[:, 0], np.ones(120), np.full(120, np.nan)]
    assert_array_equal(make_estimator().fit(padded, y).predict(padded), make_estimator().fit(x, y).predict(x))


def test_with_no_usable_column_it_predicts_the_targets_own_distribution(make_estimator, xy):
    model = make_estimator(steps=60).fit(blank := np.ones((120, 2)), xy[1])
    assert model.predict(blank) == pytest.approx(xy[1].mean(), abs=0.3 * xy[1].std())
    assert model.importances().empty and set(model.explain(blank)["term"]) == {"intercept"}


def test_options_reach_any_setting_and_survive_a_file(make_estimator, xy, tmp_path):
    options = {"regularizer.dropout": 0.1, "shape": "relu"}
    model = make_estimator(options=options, missing=[-1], categorical=[1], periodic="0:2:3")
    model.fit(x := xy[0].round(), xy[1]).save(tmp_path / "model")
    assert (model.fitted_.settings.regularizer.dropout, model.fitted_.settings.shape.name) == (0.1, "relu")
    assert_array_equal(clone(load(tmp_path / "model")).fit(x, xy[1]).predict(x), model.predict(x))


def test_a_loaded_model_refits_without_the_columns_that_it_dropped(make_estimator, xy, tmp_path):
    x, y = xy
    frame = pd.DataFrame(x, columns=[*"abc"]).assign(leak=y)
    model = make_estimator(model="nam", options={"data.drop": "leak"}).fit(frame, y)
    model.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").fit(frame, y).predict(frame), model.predict(frame))


def test_a_row_without_a_group_is_a_group_of_its_own(make_estimator, xy):
    ungrouped = make_estimator(model="nam").fit(*xy, groups=np.full(120, np.nan))
    assert_array_equal(ungrouped.predict(xy[0]), make_estimator(model="nam").fit(*xy).predict(xy[0]))


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"k": 0}, {}, "k=0 is not valid"),
        ({"algorithm": "em"}, {}, "'st' or 'ht'"),
        ({"model": "gbt"}, {}, "baseline"),
        ({"options": {"shape.knot": 4}}, {}, "Did you mean 'knots'"),
        ({"options": {"k.most": 4}}, {}, r"no setting 'k\.most'"),
        ({"options": {"data.weight": "w"}}, {}, r"no setting 'data\.weight'"),
        ({"time": "0"}, {"groups": np.arange(120) % 5}, "either groups or time"),
        ({}, {"sample_weight": -np.ones(120)}, "0 or more"),
        ({}, {"sample_weight": np.arange(120) < 2}, "Too few rows"),
    ],
)
def test_mistakes_are_named(make_estimator, xy, parameters, arguments, message):
    with pytest.raises(InputError, match=message):
        make_estimator(**parameters).fit(*xy, **arguments)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        MNAMRegressor().curves()
