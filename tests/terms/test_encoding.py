import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnam.columns.dataset import Dataset
from mnam.config.settings import Season
from mnam.errors import InputError
from mnam.terms.learning import learn_encoder


def learn(max_knots=8, seasons=(), **columns):
    frame = pd.DataFrame(columns)
    return learn_encoder(Dataset(frame, np.zeros(len(frame))), max_knots, seasons)


@given(st.lists(st.integers(-50, 50) | st.just(0), min_size=2, unique=False), st.integers(2, 12))
def test_knots_are_values_that_span_the_column_and_use_the_budget(values, most):
    x = np.array([*values, 51.0]) ** 3
    encoder = learn(most, x=x)
    knots = np.array(encoder.terms[0].axis.knots)
    assert len(knots) == min(most, len(set(x))) and set(knots) <= set(x) and (np.diff(knots) > 0).all()
    assert (knots[0], knots[-1], sum(encoder.terms[0].counts)) == (x.min(), x.max(), len(x))
    positions = encoder.encode(pd.DataFrame({"x": x}))[:, 0]
    assert np.interp(positions, range(len(knots)), knots) == pytest.approx(x, abs=0.5)


def test_gaps_new_levels_and_far_values_have_their_own_rows_and_flags():
    encoder = learn(x=[0.0, 10, 30], c=pd.Categorical(["b", None, "a"], ["a", "b", "only in a test fold"]))
    new = pd.DataFrame(
        {"x": [15, np.nan, -5, 99], "c": pd.Categorical(["b", "z", None, "only in a test fold"])}
    )
    assert encoder.encode(new).tolist() == [[1.25, 1], [3, 3], [0, 2], [2, 3]]
    flags = ["", "x: missing; c: unseen", "x: out of range", "x: out of range; c: unseen"]
    assert encoder.flags(new).tolist() == flags


def test_a_column_is_a_term_only_if_it_varies_in_these_rows():
    encoder = learn(same=[1.0] * 3, empty=[np.nan] * 3, ticked=[1, np.nan, 1], intercept=[1.0, 2, 3])
    assert [term.name for term in encoder.terms] == ["ticked", "intercept (feature)"]


@pytest.mark.parametrize(
    ("step", "parts"),
    [("10min", []), ("5h", ["weekday", "hour"]), ("D", ["weekday"]), ("173h", ["month", "weekday", "hour"])],
)
def test_dates_get_the_calendar_terms_that_they_go_round(step, parts):
    encoder = learn(d=pd.date_range("2020-01-01", periods=100, freq=step))
    assert [term.name for term in encoder.terms] == ["d", *(f"d ({part})" for part in parts)]


def test_calendar_terms_read_the_calendar():
    axes = learn(d=pd.date_range("2020-01-01", periods=100, freq="173h")).axes
    new = pd.DataFrame({"d": pd.to_datetime(["1969-12-30 18:30", None])})
    assert [axis.values(new)[0] for axis in axes] == [-29.5, "Dec", "Tuesday", 18.5]
    assert [axis.positions(axis.values(new))[1] for axis in axes] == [axis.missing_row for axis in axes]


def test_a_seasonal_term_repeats_beyond_the_training_range():
    dates = pd.date_range("2024-01-01", periods=400, freq="h")
    encoder = learn(seasons=(Season("d", "7d"), Season("D", 24)), d=dates)
    assert [term.name for term in encoder.terms] == ["d (period 168 h)", "d (period 24 h)"]
    later = pd.DataFrame({"d": dates + pd.Timedelta(weeks=500)})
    assert np.array_equal(encoder.encode(later), encoder.encode(pd.DataFrame({"d": dates})))
    assert not any(encoder.flags(later))


@pytest.mark.parametrize(
    ("season", "message"),
    [
        (Season("c", 2), "holds labels"),
        (Season("x", "7d"), "not a period"),
        (Season("w", 2), "no column 'w'"),
    ],
)
def test_a_bad_season_is_refused(season, message):
    with pytest.raises(InputError, match=message):
        learn(seasons=(season,), x=[1.0, 2], c=pd.Categorical([*"ab"]))


@pytest.mark.parametrize(("gaps", "flag"), [(0, "x: missing"), (1, "x: missing"), (5, "")])
def test_a_gap_is_flagged_unless_training_had_several(gaps, flag):
    x = np.where(np.arange(900) < gaps, np.nan, np.arange(900))
    encoder = learn_encoder(Dataset(pd.DataFrame({"x": x}), np.zeros(900)), 8)
    assert encoder.flags(pd.DataFrame({"x": [np.nan]})).tolist() == [flag]
