import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from mnam.columns.features import choose_features
from mnam.columns.schema import Schema
from mnam.columns.spelling import Spelling
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.names import Header

NAN = np.nan


def features_of(frame, settings):
    return choose_features(Header(frame), settings, Spelling(frame, settings), roles={})


def learn(values, **options):
    """The schema, typed values and notes of a table with the one column `v`."""
    features = features_of(pd.DataFrame({"v": values}), DataSettings(features=("v",), **options))
    return features.schema, features.frame["v"], " ".join(features.notes)


def later(trained, values):
    return learn(trained)[0].apply(pd.DataFrame({"v": values}))["v"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "-3e2", "?", None, "#DIV/0!"], [1.5, 2, -300, NAN, NAN, NAN]),
        (["1,5", "1.234,5", "1.000"], [1.5, 1234.5, 1000]),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["1\u00a0234,5", "1'000", "2"], [1234.5, 1000, 2]),
        (["$1.50", "(2.25)", "\u22123", "4-", "5 €", "\uff16"], [1.5, -2.25, -3, -4, 5, 6]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5]),
        (["18.00.00", "06.30.00"], [18, 6.5]),
        (["12:15 AM", "6:30 pm", "36:00"], [0.25, 18.5, 36]),
        ([dt.time(1, 30), dt.time(2)], [1.5, 2]),
        (pd.to_timedelta(["90min", None, "1D"]), [1.5, NAN, 24]),
        (pd.array([1, None, 3], dtype="Int64"), [1, NAN, 3]),
        (pd.array([1.5, None, 3], dtype="double[pyarrow]"), [1.5, NAN, 3]),
        (pd.Series([Decimal("1.5"), None, Decimal(3)]), [1.5, NAN, 3]),
        (pd.Series([1, "2.5", pd.NA], dtype=object), [1, 2.5, NAN]),
    ],
)
def test_numbers(cells, expected):
    _, values, notes = learn(cells)
    assert values.dtype == np.float64
    np.testing.assert_array_equal(values, expected)
    assert not notes


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-03-25"],
        ["2024/2/1", "2024/3/25"],
        ["01/02/2024", "25/03/2024"],
        ["2/1/24", "3/25/24"],
        ["01.02.2024", "25.03.2024"],
        ["1 Feb 2024", "25-MAR-24"],
        ["Thursday, February 1st, 2024", "Mar 25, 2024"],
        ["2024-02-01T00:00:00+01:00", "2024-03-25T00:00:00.000Z"],
        ["2/1/2024 12:00 AM", "3/25/2024 0:00"],
        [20240201, 20240325],
        [dt.date(2024, 2, 1), dt.date(2024, 3, 25)],
        pd.to_datetime(["2024-02-01", "2024-03-25"]).tz_localize("Asia/Tokyo"),
        pd.array([dt.date(2024, 2, 1), dt.date(2024, 3, 25)], dtype="date32[pyarrow]"),
    ],
)
def test_dates(cells):
    assert learn(cells)[1].tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-03-25")]


def test_ambiguous_spellings_need_an_option():
    with pytest.raises(InputError, match=r"'1,234'.*data\.decimal"):
        learn(["1,234", "2,345"])
    assert learn(["1,234", "2,345"], decimal="comma")[1][0] == 1.234
    assert learn(["1,234", "2,345"], decimal="point")[1][0] == 1234
    with pytest.raises(InputError, match=r"'01/02/2024'.*data\.date_order"):
        learn(["01/02/2024", "01/03/2024"])
    assert learn(["01/02/2024", "01/03/2024"], date_order="mdy")[1][0] == pd.Timestamp("2024-01-02")
    with pytest.raises(InputError, match="mixes"):
        learn(["25/02/2024", "02/25/2024"])


def test_other_columns_settle_a_spelling():
    frame = pd.DataFrame(
        {"a": ["1.234", "2.345"], "b": ["0,5", "7"], "c": ["1/2/2024", "1/3/2024"], "d": ["1/30/2024", None]}
    )
    typed = features_of(frame, DataSettings()).frame
    assert typed["a"].tolist() == [1234, 2345]
    assert typed["c"][0] == pd.Timestamp("2024-01-02")


def test_missing_codes_match_by_value():
    np.testing.assert_array_equal(
        learn(["1,5", "-200,0", "-200", "x"], missing=("-200", "X"))[1], [1.5] + [NAN] * 3
    )
    assert learn(["a", "-200.0", "b"], missing=("-200",))[1].isna().tolist() == [False, True, False]


def test_a_stray_word_is_reported_and_known_later():
    schema, values, notes = learn(["1", "2", "oops", "4"])
    np.testing.assert_array_equal(values, [1, 2, NAN, 4])
    assert "'oops'" in notes
    assert schema.apply(pd.DataFrame({"v": ["oops"]}))["v"].isna().all()


def test_frequent_words_among_few_numbers_are_labels():
    _, values, notes = learn(["1", "2", "3+"] * 5)
    assert list(values.cat.categories) == ["1", "2", "3+"]
    assert "data.numeric" in notes


def test_labels_merge_into_their_commonest_spelling():
    _, values, notes = learn(["North", "north ", "North", "South", "N/A"])
    assert values.tolist()[:4] == ["North", "North", "North", "South"]
    assert values.isna()[4]
    assert "'north' into 'North'" in notes


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        (pd.Categorical([1, 2]), ["1.0", "2", "3"], ["1", "2", "3"]),
        (pd.Categorical([1.0, 2.0]), [2], ["2"]),
        ([True, False], ["true", "NO", "1"], ["True", "False", "True"]),
        (["yes", "no"], [False], ["no"]),
        (["North", "South"], [" NORTH", "East", "east"], ["North", "East", "East"]),
        ([0, 1], ["TRUE", "false"], [1, 0]),
        (["0,5", "1,5"], ["1,234"], [1.234]),
        (["0,5", "1,5"], ["1.234"], [1.234]),
        (["1.000,5", "1,5"], ["1.234"], [1234]),
        (["0.5", "1.5"], ["2,5"], [2.5]),
        (["18:00", "06:00"], [7.5], [7.5]),
        (["1/30/2024", "1/31/2024"], ["01/02/2024"], [pd.Timestamp("2024-01-02")]),
        (["1/30/2024", "1/31/2024"], ["25/02/2024"], [pd.Timestamp("2024-02-25")]),
        (["2024-01-30", "2024-01-31"], ["45294.5"], [pd.Timestamp("2024-01-03 12:00")]),
        (
            pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"),
            pd.date_range("2024-01-01", periods=1, tz="UTC"),
            [pd.Timestamp("2024-01-01 09:00")],
        ),
    ],
)
def test_a_later_table_may_be_spelt_differently(trained, cells, expected):
    assert later(trained, cells).tolist() == expected


@pytest.mark.parametrize("trained", [[1.5, 2.5], ["a", "b"], ["2024-01-30", "2024-01-31"], ["1:00", "2:00"]])
@pytest.mark.parametrize("empty", [[None], [NAN], [""], [pd.NaT], pd.array([None], dtype="string"), []])
def test_a_later_column_may_be_empty(trained, empty):
    values = later(trained, empty)
    assert values.isna().all()
    assert values.dtype.name == learn(trained)[1].dtype.name


def test_apply_matches_columns_by_name():
    schema = features_of(pd.DataFrame({"Floor area": [1.5, 2], 7: ["a", "b"]}), DataSettings()).schema
    typed = schema.apply(pd.DataFrame({"extra": [0], "7": ["b"], " floor  AREA": [3]}, index=[9]))
    assert typed.to_dict("index") == {0: {"Floor area": 3.0, "7": "b"}}
    with pytest.raises(InputError, match=r"lacks 'Floor area'.*Did you mean 'floor_area'"):
        schema.apply(pd.DataFrame({"floor_area": [1], "7": ["a"]}))


def test_apply_refuses_what_it_cannot_read():
    with pytest.raises(InputError, match="held numbers in training"):
        later([1.5, 2.5], ["red", "green"])
    with pytest.raises(InputError, match=r"infinite.*row 2"):
        later([1.5, 2.5], [1, np.inf])


def test_schema_survives_json():
    frame = pd.DataFrame(
        {"a": ["1,5", "2"], "b": ["x", "y"], "c": pd.date_range("2024", periods=2, tz="UTC")}
    )
    schema = features_of(frame, DataSettings(missing=("-1",))).schema
    assert Schema.from_dict(json.loads(json.dumps(schema.to_dict()))) == schema


def test_a_date_among_comments_raises_no_question():
    assert learn(["late", "01/02/2024", "call back", "sold", "ask"])[1].dtype == "category"
