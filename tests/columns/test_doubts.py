"""Cells with two readings: a declared type is literal, evidence decides, or else an option is named."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mnam.columns.prepare import prepare
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.reading import read_table
from mnam.terms.learning import learn_encoder

N = 24
NUMBERS = [f"{i * 7 % N + 20}.5" for i in range(N)]


def run(cells=NUMBERS, y=NUMBERS, name="v", **options):
    """The cells are repeated to fill the column."""
    frame = pd.DataFrame({name: (list(cells) * N)[:N], "y": y})
    return prepare(frame, DataSettings(target="y", **options))


def typed(cells, name="v", **options):
    return run(cells, name=name, **options).dataset.features[name].tolist()[: len(cells)]


def later(trained, cells, **options):
    return run(trained, **options).schema.apply(pd.DataFrame({"v": cells}))["v"].tolist()


def days(*texts):
    return [pd.Timestamp(text) for text in texts]


@pytest.mark.parametrize("cell", ["<20", "≥ 20", "20.0*", "20 p", "20 (e)", "20+"])
def test_a_marked_number_is_not_dropped_unasked(cell):
    cells = [cell, *NUMBERS[1:]]
    for name, given in (("v", {"cells": cells}), ("y", {"y": cells})):
        with pytest.raises(InputError, match=rf"data\.numeric='{name}'.*data\.missing"):
            run(**given)
    assert run(y=cells, numeric=("y",)).dataset.target[0] == 20
    assert len(run(y=cells, missing=(cell,)).rows) == N - 1
    assert later(cells, [cell, "7*"], numeric=("v",)) == [20, 7]


def test_a_bound_without_a_number_is_asked_about_and_a_multiplier_is_no_mark():
    with pytest.raises(InputError, match="'<LOD'"):
        run(y=["<LOD", *NUMBERS[1:]])
    assert np.isnan(typed(["5 k", *NUMBERS[1:]], numeric=("v",))[0])


@pytest.mark.parametrize("code", ["-999", "-99", "-9999.9"])
def test_a_likely_code_for_a_gap_is_asked_about(code):
    cells = [code, *NUMBERS[1:]]
    for given in ({"cells": cells}, {"y": cells}):
        with pytest.raises(InputError, match=f"data.missing={code},"):
            run(**given)
    assert np.isnan(typed(cells, missing=(code,))[0])
    assert typed(cells, numeric=("v",))[0] == float(code)


@pytest.mark.parametrize(
    "cells", [[999, 450, 20], [-99, -60, 40], [0, 999], [99_999, 41_000, 0], [-99.9, -80, -81]]
)
def test_nines_among_their_like_are_values(cells):
    assert typed(cells) == cells


def test_high_nines_are_pointed_out():
    assert "data.missing=9999," in run(["9999", *NUMBERS[1:]]).notes[0]


def test_a_point_beside_hundreds_is_asked_about():
    with pytest.raises(InputError, match=r"'1\.040'.*data\.decimal"):
        run(["1.040", "978"], y=range(N))
    assert typed(["1.040", "978"], y=range(N), decimal="comma") == [1040, 978]
    assert typed(["1.125", "2"], y=range(N)) == [1.125, 2]


@pytest.mark.parametrize(
    ("years", "expected"),
    [("50 68 89", [1950, 1968, 1989]), ("35 60 85 05", [1935, 1960, 1985, 2005]), ("24 45", [2024, 2045])],
)
def test_two_digit_years_stay_together(years, expected):
    cells = [f"25/03/{year}" for year in years.split()]
    assert [date.year for date in typed(cells)] == expected
    assert later(cells, cells[:1])[0].year == expected[0]


def test_two_digit_years_follow_a_training_table_with_four():
    assert later(["1950-03-25", "1960-03-25"], ["25/03/55"]) == days("1955-03-25")


def test_minutes_and_seconds_are_told_from_hours():
    assert_allclose(typed(["59:53", "1:00:06", "9:30.0"]), [3593 / 3600, 3606 / 3600, 9.5 / 60])
    assert later(["59:53", "1:00:06"], ["30:00"]) == [0.5]
    assert typed(["18:30", "09:15:00", "17:00:00"]) == [18.5, 9.25, 17]


@pytest.mark.parametrize(
    "cells",
    [
        [pd.Timedelta(hours=30), "n/a", pd.Timedelta(minutes=90)],
        [dt.timedelta(hours=30), "n/a", dt.timedelta(minutes=90)],
        ["1 days 06:00:00", "n/a", "0 days 01:30:00"],
    ],
)
def test_a_gap_among_durations(cells):
    assert_allclose(typed(cells), [30, np.nan, 1.5])


def test_basic_iso_timestamps_are_dates():
    cells = ["20141013T000000", "20150225T183005", "20150225T0015", "20140627T093000Z", "20140627T0930+0100"]
    expected = ("2014-10-13", "2015-02-25 18:30:05", "2015-02-25 00:15", *["2014-06-27 09:30"] * 2)
    assert typed(cells) == later(cells, cells) == days(*expected)


@pytest.mark.parametrize("end", ["5+", "<1"])
def test_a_short_scale_with_an_open_end_is_a_category(end):
    cells = [end, *"1234" * 6][:N]
    assert typed(cells) == cells


def test_words_for_a_gap_among_declared_numeric_codes_are_gaps():
    cells = ["1", "2.0", "NA", "nan", "1.0"]
    prepared = run(cells, categorical=("v",))
    assert prepared.schema.columns[0].labels == ("1", "2")
    assert prepared.dataset.features["v"].isna()[:5].tolist() == [False, False, True, True, False]


def test_a_pandas_categorical_matches_plain_cells_later():
    frame = pd.DataFrame({"v": pd.Categorical([1, 2, None] * 8), "y": NUMBERS})
    schema = prepare(frame, DataSettings(target="y")).schema
    assert schema.apply(pd.DataFrame({"v": ["2", 1.0, "NA"]}))["v"].cat.codes.tolist() == [1, 0, -1]


def test_seasons_are_labels_and_months_are_dates():
    assert typed(["2008/09", "2012/13", "1999-00"]) == ["2008/09", "2012/13", "1999-00"]
    assert typed(["2008/09", "2008/10"]) == days("2008-09", "2008-10")


def test_day_numbers_are_dates_under_a_dates_name():
    assert typed([45294, 45300.5], "SaleDate") == days("2024-01-03", "2024-01-09 12:00")
    assert typed([45294, 45300], "date", numeric=("date",)) == [45294, 45300]
    assert typed([45294, 45300], "sales to date") == [45294, 45300]
    assert "day numbers" in run([45294, 45300]).notes[0]


def test_a_gap_does_not_make_a_constant_part_of_a_date_a_term():
    mondays = [None, *pd.date_range("2024-01-01", periods=N - 1, freq="7D")]
    assert [term.name for term in learn_encoder(run(mondays).dataset, 8).terms] == ["v"]


def test_trainings_date_order_holds():
    trained = ["25/03/2024", "26/03/2024"]
    assert later(trained, ["01/02/2024", "04/13/2024", "25/02/2024"]) == days(
        "2024-02-01", None, "2024-02-25"
    )
    with pytest.raises(InputError, match=r"day-first as in training.*data\.date_order"):
        later(trained, ["01/02/2024", "04/13/2024", "04/14/2024"])


@pytest.mark.parametrize("labels", [["0117", "117", "V10"], ["1,000", "1", "x"], ["1.1", "1.10", "x"]])
@pytest.mark.parametrize("options", [{}, {"categorical": ("v",)}])
def test_codes_with_one_value_stay_apart(labels, options):
    assert typed(labels, **options) == labels
    assert later(labels, labels[::-1], **options) == labels[::-1]


def test_a_later_spelling_finds_its_label_only_if_there_is_just_one():
    assert later(["01", "02"], [2, "1.000", "1,000"], categorical=("v",)) == ["02", "01", "1,000"]
    assert later(["Aa", "aa", "b"], ["aa", "AA", "B"], categorical=("v",)) == ["aa", "AA", "b"]


def test_a_declared_category_is_literal():
    labels = ["NA", "EU", "AS"]
    assert "data.categorical" in run(labels).notes[0]
    assert typed(labels, categorical=("v",)) == later(labels, labels, categorical=("v",)) == labels
    assert pd.isna(later(["EU", "AS"], ["NA"], categorical=("v",))[0])
    assert pd.isna(typed(labels, categorical=("v",), missing=("NA",))[0])


@pytest.mark.parametrize("label", ["{} Total", "Subtotal", "Total {}"])
@pytest.mark.parametrize("is_above", [False, True])
def test_subtotals_are_not_rows(label, is_above):
    rows = []
    for shop, values in zip("abcd", np.arange(1.0, 17).reshape(4, 4), strict=True):
        own, total = [(shop, y) for y in values], [(label.format(shop), values.sum())]
        rows += total + own if is_above else own + total
    prepared = prepare(pd.DataFrame(rows, columns=["shop", "y"]), DataSettings(target="y"))
    assert prepared.dataset.target.tolist() == list(range(1, 17))
    assert "4 rows with totals" in prepared.notes[0]


def test_a_firm_called_total_stays():
    assert len(run(["Shell", "Total"]).rows) == N
    assert len(run(["Dent", "Scratch", "Total loss"], y=[0, 1, 1] * 8).rows) == N


@pytest.mark.parametrize(("heading", "is_kept"), [('"",', False), ("", False), ("c0,", True)])
def test_unnamed_row_names_are_left_out(tmp_path, heading, is_kept):
    rows = "".join(f"{i * 7 % N},{i % 3},{i}\n" for i in range(N))
    (tmp_path / "t.csv").write_text(f"{heading}x,y\n{rows}")
    settings = DataSettings(path=str(tmp_path / "t.csv"), target="y")
    assert ("c0" in prepare(read_table(settings), settings).schema.names) == is_kept


def test_a_binary_column_is_left_out_by_name():
    frame = pd.DataFrame(
        {"shape": [bytes([255, i]) for i in range(N)], "v": ["1.234", "2.345"] * 12, "y": range(N)}
    )
    assert dict(prepare(frame, DataSettings(target="y")).columns)["shape"] == "left out: binary data"
    with pytest.raises(InputError, match="'shape' holds binary data"):
        prepare(frame, DataSettings(target="shape"))
