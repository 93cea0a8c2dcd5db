import numpy as np
import pandas as pd
import pytest

from mnam.columns.prepare import prepare, prepare_features
from mnam.config.settings import DataSettings
from mnam.errors import InputError

N = 30


def table(**columns):
    random = np.random.default_rng(0)
    return pd.DataFrame({"size": random.normal(size=N), "price": random.normal(size=N), **columns})


def run(frame, by=None, **options):
    return prepare(frame, DataSettings(**{"target": "price", **options}), by)


def test_columns_that_cannot_help_are_left_out():
    frame = table(
        instant=np.arange(N),
        OrderID=np.random.default_rng(1).permutation(N) * 7,
        same=1.0,
        blank=np.nan,
        comment=[f"note number {i}" for i in range(N)],
        ticked=["x", None] * (N // 2),
    )
    prepared = run(frame.assign(copy=frame["size"]))
    assert dict(prepared.columns) == {
        "size": "number",
        "price": "target",
        "instant": "left out: a row counter",
        "OrderID": "left out: a row id",
        "same": "left out: constant",
        "blank": "left out: empty",
        "comment": "left out: ids or free text",
        "ticked": "category, 1 label, 15 missing",
        "copy": "left out: the same as 'size'",
    }
    assert prepared.schema.names == ("size", "ticked")


@pytest.mark.parametrize("shift", [0, 1e9])
def test_distinct_numbers_and_grids_are_features(shift):
    grid = np.arange(N) + shift
    frame = table(income=np.random.default_rng(1).permutation(N) + shift, year=grid + 1990, dose=grid)
    assert run(frame).schema.names == ("size", "income", "year")
    assert "dose" in run(frame, numeric=("dose",)).schema.names
    assert run(frame[["dose", "price"]]).schema.names == ("dose",)


def test_roles():
    frame = table(
        w=[0, None, *[2] * (N - 2)],
        who=["a", "A", "b"] * 9 + ["b", None, None],
        tick=np.arange(N),
        code=[f"{i:03}" for i in range(N)],
    )
    prepared = run(frame, by="WHO", weight="w", group="who", time="tick", id="code")
    dataset = prepared.dataset
    assert prepared.rows.tolist() == list(range(2, N))
    assert prepared.n_input_rows == N
    assert list(dataset.features) == ["size", "tick"]
    np.testing.assert_array_equal(dataset.target, frame["price"][2:])
    assert dataset.weights.tolist() == [2] * (N - 2)
    assert dataset.groups[:4].tolist() == [0, 1, 1, 0]
    assert dataset.groups[-2:].tolist() == [2, 3]
    assert (dataset.time_name, dataset.times[0]) == ("tick", 2)
    assert (prepared.ids.name, len(prepared.ids), prepared.ids[7]) == ("code", N, "007")
    assert (prepared.by.name, len(prepared.by), prepared.by[0]) == ("who", N - 2, "b")
    assert prepared.notes == ("Dropped 2 rows whose weight 'w' is missing or 0, first row 1.",)


def test_dates_order_rows_in_seconds():
    dataset = run(table(day=pd.date_range("1970-01-02", periods=N).astype(str)), time="day").dataset
    assert dataset.times[:2].tolist() == [86_400, 172_800]


def test_rows_without_a_target_are_dropped_before_typing():
    prepared = run(table(price=["EUR", None, *map(str, range(N - 2))], size=["m2", *["1", "2"] * 14, "3"]))
    assert prepared.dataset.target[:2].tolist() == [0, 1]
    assert prepared.notes == (
        "Dropped 2 rows whose target 'price' is missing or unreadable ('EUR'), first row 1.",
    )


def test_a_repeated_id_is_pointed_out():
    frame = table(patient_no=np.arange(N) // 3)
    prepared = run(frame)
    assert "data.group='patient_no'" in prepared.notes[0]
    assert prepared.dataset.features["patient_no"].dtype == "category"
    assert "data.group='patient_no'" in run(frame, id="patient_no").notes[0]
    assert not run(frame, group="patient_no").notes


def test_options_choose_and_type_features():
    frame = table(zone=[1, 2, 3] * 10, other=[1, 5] * 15)
    assert run(frame, drop=("Other",)).schema.names == ("size", "zone")
    features = run(frame, features=("zone",), categorical=("zone",)).dataset.features
    assert list(features) == ["zone"]
    assert list(features["zone"].cat.categories) == ["1", "2", "3"]


def test_infinity_can_be_declared_missing():
    assert (
        run(table(ratio=[np.inf, 1, 2] * 10), missing=("inf",)).dataset.features["ratio"].isna().sum() == 10
    )


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(), {"target": None}, "Set data.target"),
        (table(), {"target": "prise"}, "Did you mean 'price'"),
        (table(), {"drop": ("sise",)}, "data.drop.*Did you mean 'size'"),
        (table(), {"features": ("price",)}, "cannot also be"),
        (table(), {"numeric": ("size",), "categorical": ("size",)}, "both"),
        (table().set_axis(["1.5", "2"], axis=1), {}, "data.header=false"),
        (table(price=["low", "high"] * 15), {}, "holds text, such as 'low'"),
        (table(price=3), {}, "constant"),
        (table().head(9), {}, "9 usable rows.*at least 10"),
        (table(price=[1, np.inf] * 15), {}, "'price' has an infinite value in 15 rows, first in row 2"),
        (table(size=["1", "-Infinity"] * 15), {}, "'size' has an infinite value"),
        (table(a=1).set_axis(["size", "price", "size "], axis=1), {}, "repeats 'size'"),
        (table(size=1), {}, "No usable feature"),
        (table(w=-1), {"weight": "w"}, "negative in row 1"),
        (table(t=["a", "b"] * 15), {"time": "t"}, "dates or numbers"),
    ],
)
def test_mistakes_name_the_cause(frame, options, message):
    with pytest.raises(InputError, match=message):
        run(frame, **options)


def test_features_alone_may_leave_nothing():
    features = prepare_features(pd.DataFrame(np.ones((5, 1))), DataSettings(), np.arange(5))[0]
    assert features.frame.shape == (5, 0)
    assert features.schema.apply(pd.DataFrame(np.ones((2, 1)))).shape == (2, 0)
    assert features.notes == ("Column '0' was left out: constant.",)


def test_an_array_keeps_its_grid_and_is_not_shared():
    array = np.column_stack([np.arange(20.0), np.arange(20) % 3])
    features = prepare_features(pd.DataFrame(array, copy=False), DataSettings(), np.arange(20))[0].frame
    array[:] = 0
    assert features.iloc[-1].tolist() == [19, 1]
